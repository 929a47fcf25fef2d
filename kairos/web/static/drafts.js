// What is typed in an entry, an editor or a form with `data-draft` is kept until it is saved or cancelled:
// through a reload, a visit to another tab, and a refusal.
//
// A field has `data-old`, the value that the owner started from, from the first keystroke on.

const KEPT = ".adding, .editable, [data-draft]";

export const typedIn = (form) => [...form.querySelectorAll("[data-old]")];
export const draftOf = (form) => ({
  fields: typedIn(form).map(({ name, value, dataset }) => ({ name, value, old: dataset.old })),
  refusal: form.dataset.refusal,
});

// Rows, and the parts of the memory, share one address and differ in a hidden field.
function keyOf(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]")].map((each) => each.value);
  return ["typed", form.getAttribute("action"), ...hidden].join(" ");
}

const formsFor = (key) => [...document.forms].filter((form) => keyOf(form) === key);

export function keepDraft(form) {
  if (!form.matches(KEPT)) return;
  const drafts = formsFor(keyOf(form)).map(draftOf).filter(({ fields }) => fields.some(({ value, old }) => value !== old));
  if (drafts.length) sessionStorage.setItem(keyOf(form), JSON.stringify(drafts));
  else sessionStorage.removeItem(keyOf(form));
}

// A refused entry gets a copy of its form, since the next one may be under way in the form itself.
function copyOf(form, refusal) {
  const copy = Object.assign(form.cloneNode(true), { id: "" });
  copy.dataset.refusal = refusal;
  const drop = Object.assign(document.createElement("button"), { type: "reset", className: "plain", textContent: "不要了" });
  copy.append(drop);
  form.after(copy);
  return copy;
}

function fill(form, { fields, refusal }) {
  const filled = refusal ? copyOf(form, refusal) : form;
  for (const { name, value, old } of fields) {
    const field = filled.elements[name];
    if (field) [field.value, field.dataset.old] = [value, old];
  }
  filled.classList.toggle("editing", filled.matches(".editable"));
}

export function putBack(sent, draft) {
  const key = keyOf(sent);
  const [form] = formsFor(key);
  // Its item may have been closed meanwhile.
  if (!form) return sessionStorage.setItem(key, JSON.stringify([...JSON.parse(sessionStorage.getItem(key) ?? "[]"), draft]));
  fill(form, typedIn(form).length ? draft : { fields: draft.fields });
  keepDraft(form);
}

export function restoreDrafts(root) {
  for (const form of root.querySelectorAll(`form:is(${KEPT})`)) {
    for (const draft of JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "[]")) fill(form, draft);
  }
}

document.addEventListener("input", ({ target }) => {
  if (!target.form) return;
  target.dataset.old ??= target.defaultValue ?? "";
  keepDraft(target.form);
});

document.addEventListener("reset", ({ target: form }) => {
  form.classList.remove("editing");
  for (const field of typedIn(form)) delete field.dataset.old;
  if (form.dataset.refusal) form.remove();
  keepDraft(form);
});

restoreDrafts(document);
