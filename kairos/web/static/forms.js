// Sending forms. After a change, `changed` fires on the document, and the receipt is shown with its undo.
//
// form.adding     empties at once, ready for the next entry; a refused entry comes back
// form.editable   a row whose .editor opens with [data-edit], and sends only what was typed in it
// [formaction]    a button that sends its form to another address. It saves no typed field but the
//                 one named in its `data-saves`, and shows its `data-waiting` until the answer comes

import { draftOf, keepDraft, putBack, typedIn } from "./drafts.js";
import { post } from "./requests.js";
import { holdTap } from "./taps.js";
import { complain, tell } from "./toast.js";

const valuesIn = (form) => new Map(typedIn(form).map((field) => [field, field.value]));
const isChanged = ({ value, dataset }) => "old" in dataset && value !== dataset.old;
let entriesUnderWay = 0;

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
  for (const field of form.querySelectorAll(".editor :is(input, textarea):not([type=hidden])")) {
    if (isChanged(field)) fields.set(`old_${field.name}`, field.dataset.old);
    else fields.delete(field.name);
  }
  if (button?.name) fields.set(button.name, button.value);
  return fields;
}

async function add(form) {
  const [address, fields, draft] = [form.getAttribute("action"), fieldsOf(form), draftOf(form)];
  form.reset();
  entriesUnderWay++;
  try {
    announce(await post(address, fields), { address, form });
  } catch (error) {
    putBack(form, { ...draft, refusal: `没有保存：${error.message}` });
    complain(error);
  }
  entriesUnderWay--;
}

// The form stays open if it holds more than was saved, such as what was typed while the answer was on its way.
function settle(form, saved) {
  if (typedIn(form).every((field) => saved.get(field) === field.value)) return form.reset();
  for (const [field, value] of saved) field.dataset.old = value;
  keepDraft(form);
}

async function send(form, button) {
  if (form.ariaBusy) return;
  const [address, typed] = [button?.getAttribute("formaction") ?? form.getAttribute("action"), valuesIn(form)];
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

function openEditor(form) {
  form.classList.add("editing");
  const field = form.querySelector(".editor :is(input, textarea)");
  form.scrollIntoView({ block: "nearest" });
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.matches(".adding")) add(form);
  else if (form.matches(".editing") && !typedIn(form).some(isChanged)) form.reset();
  else holdTap(send(form));
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.hasAttribute("formaction")) holdTap(send(button.form, button));
  if (button?.hasAttribute("data-edit")) openEditor(button.form);
});

document.addEventListener("keydown", (event) => {
  const form = event.target.closest(".editing");
  // While an input method composes, Enter and Escape are its own.
  if (!form || event.isComposing || event.keyCode === 229) return;
  if (event.key === "Escape" && !typedIn(form).some(isChanged)) form.reset();
  else if (event.key === "Enter" && event.target.matches("textarea:not([data-lines])")) form.requestSubmit();
  else return;
  event.preventDefault();
});

// Nobody would hear of a refusal.
addEventListener("beforeunload", (event) => entriesUnderWay && event.preventDefault());
