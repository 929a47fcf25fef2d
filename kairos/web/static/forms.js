// What every page shares: asking the daemon, sending a form, and the receipt with its undo.

const toast = document.getElementById("toast");
const undoButton = toast.querySelector("button");
let fading;

export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("连不上 Kairos，请确认 kairos run 还在运行。");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Everything outside an open dialog is inert, so the receipt lives in the topmost one.
export function raiseToast() {
  const wasShown = toast.dataset.shown;
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(toast);
  if (wasShown) toast.showPopover();
}

export function tell(text, { undo, failed = false } = {}) {
  toast.firstElementChild.textContent = text;
  toast.classList.toggle("failed", failed);
  undoButton.hidden = !undo;
  undoButton.onclick = () => {
    undoButton.hidden = true;
    change("/undo", new URLSearchParams({ entry: undo }));
  };
  toast.dataset.shown = "yes";
  raiseToast();
  clearTimeout(fading);
  fading = setTimeout(() => {
    delete toast.dataset.shown;
    toast.hidePopover();
  }, undo || failed ? 12000 : 4000);
}

export const complain = (error) => tell(error.message, { failed: true });

export const isBeingEdited = (region) => region.querySelector(".editing") !== null;

// Repeats `task` while the page is in view. A failure is told once, not at every round.
export function keepDoing(task, milliseconds) {
  let isFailing = false;
  const round = async () => {
    try {
      if (!document.hidden) await task();
      isFailing = false;
    } catch (error) {
      if (!isFailing) complain(error);
      isFailing = true;
    }
    setTimeout(round, milliseconds);
  };
  setTimeout(round, milliseconds);
}

// After a change, `changed` fires on the document. A refused form keeps what was typed in it.
async function change(address, body, form) {
  try {
    const { receipt, undo } = await (await ask(address, { method: "POST", body })).json();
    form?.reset();
    document.dispatchEvent(new CustomEvent("changed", { detail: { address, form } }));
    tell(receipt, { undo });
  } catch (error) {
    complain(error);
  }
}

async function send(form, button) {
  if (form.ariaBusy) return;
  const fields = new URLSearchParams(new FormData(form));
  if (button?.name) fields.set(button.name, button.value);
  form.ariaBusy = "true";
  await change((button ?? form).getAttribute(button ? "formaction" : "action"), fields, form);
  form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target);
});

document.addEventListener("reset", (event) => event.target.classList.remove("editing"));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.hasAttribute("formaction")) send(button.form, button);
  if (button?.hasAttribute("data-edit")) {
    button.form.classList.add("editing");
    const field = button.form.querySelector(".editor :is(input, textarea)");
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }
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
