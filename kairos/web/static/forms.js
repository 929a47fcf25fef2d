// Sending forms. After a change, `changed` fires on the document, and the receipt is shown with its undo.
//
// form.adding     empties at once, ready for the next entry; a refused entry comes back
// form.editable   a row whose .editor opens with [data-edit], and sends only what was typed in it
// [formaction]    a button that sends its form to another address. It saves no typed field but the
//                 one named in its `data-saves`, and shows its `data-waiting` until the answer comes

import { post } from "./requests.js";
import { complain, tell } from "./toast.js";

const DOUBLE_TAP = { milliseconds: 800, pixels: 24 };
const typedIn = (form) => new Map([...form.querySelectorAll("[data-old]")].map((field) => [field, field.value]));
let lastTap;

function announce({ receipt, undo, failed }, detail) {
  document.dispatchEvent(new CustomEvent("changed", { detail }));
  if (receipt) tell(receipt, { undo: undo && (() => takeBack(undo)), failed });
}

function takeBack(entry) {
  post("/undo", new URLSearchParams({ entry })).then((answer) => announce(answer, { address: "/undo" }), complain);
}

// An untouched field may be out of date, and must not overwrite what was changed elsewhere meanwhile.
// A touched one comes with the value that the owner started from, which the daemon compares.
function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form));
  for (const { name, dataset } of form.querySelectorAll(".editor :is(input, textarea):not([type=hidden])")) {
    if ("old" in dataset) fields.set(`old_${name}`, dataset.old);
    else fields.delete(name);
  }
  if (button?.name) fields.set(button.name, button.value);
  return fields;
}

async function add(form) {
  const [address, fields, typed] = [form.getAttribute("action"), fieldsOf(form), typedIn(form)];
  form.reset();
  try {
    announce(await post(address, fields), { address, form });
  } catch (error) {
    if (typedIn(form).size) error.message = `“${[...typed.values()].join(" ")}”没有保存：${error.message}`;
    else for (const [field, value] of typed) [field.value, field.dataset.old] = [value, field.defaultValue];
    complain(error);
  }
}

// The form stays open if it holds more than was saved, such as what was typed while the answer was on its way.
function settle(form, saved) {
  if ([...typedIn(form)].every(([field, value]) => saved.get(field) === value)) return form.reset();
  for (const [field, value] of saved) field.dataset.old = value;
}

async function send(form, button) {
  if (form.ariaBusy) return;
  const [address, typed] = [button?.getAttribute("formaction") ?? form.getAttribute("action"), typedIn(form)];
  form.ariaBusy = "true";
  if (button?.dataset.waiting) tell(button.dataset.waiting, { lasting: true });
  try {
    const answer = await post(address, fieldsOf(form, button));
    const isEditor = form.matches(".editing");
    settle(form, new Map([...typed].filter(([{ name }]) => !button || !isEditor || name === button.dataset.saves)));
    announce(answer, { address, form });
  } catch (error) {
    complain(error);
  }
  form.ariaBusy = null;
}

// A change moves another button under the finger, so a second tap on the same spot is not meant for it.
async function press(button, { clientX, clientY }) {
  const tap = (lastTap = { clientX, clientY, until: Infinity });
  await send(button.form, button);
  tap.until = Date.now() + DOUBLE_TAP.milliseconds;
}

function dropSecondTap(event) {
  const isByPointer = event.detail > 0;
  if (!isByPointer || !lastTap || Date.now() > lastTap.until) return;
  if (Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) > DOUBLE_TAP.pixels) return;
  event.preventDefault();
  event.stopPropagation();
}

function openEditor(form) {
  form.classList.add("editing");
  const field = form.querySelector(".editor :is(input, textarea)");
  form.scrollIntoView({ block: "nearest" });
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

document.addEventListener("input", ({ target }) => {
  if (target.form) target.dataset.old ??= target.defaultValue ?? "";
});

document.addEventListener("reset", ({ target: form }) => {
  form.classList.remove("editing");
  for (const field of typedIn(form).keys()) delete field.dataset.old;
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.matches(".adding")) add(form);
  else if (form.matches(".editing") && !typedIn(form).size) form.reset();
  else send(form);
});

document.addEventListener("click", dropSecondTap, true);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.hasAttribute("formaction")) press(button, event);
  if (button?.hasAttribute("data-edit")) openEditor(button.form);
});

document.addEventListener("keydown", (event) => {
  const form = event.target.closest(".editing");
  // While an input method composes, Enter and Escape are its own.
  if (!form || event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape") form.reset();
  else if (event.key === "Enter" && event.target.matches("textarea:not([data-lines])")) form.requestSubmit();
  else return;
  event.preventDefault();
});
