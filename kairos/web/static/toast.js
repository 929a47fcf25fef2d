// The receipt. It keeps to the other half of the window from the last tap, where the next one will be.

import { wasTappedLow } from "./taps.js";

const toast = document.getElementById("toast");
const [undoButton, closeButton] = toast.querySelectorAll("button");
let fading;

// Everything outside an open dialog is inert, so the receipt lives in the topmost one.
export function raiseToast() {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(toast);
  if (toast.dataset.shown) toast.showPopover();
}

export function hideToast() {
  delete toast.dataset.shown;
  toast.hidePopover();
}

// `undo` is what the 撤销 button does. A `lasting` text stays until the next one.
export function tell(text, { undo, failed = false, lasting = false } = {}) {
  toast.firstElementChild.textContent = text;
  toast.classList.toggle("failed", failed);
  if (!toast.contains(document.activeElement)) toast.classList.toggle("high", wasTappedLow());
  undoButton.hidden = !undo;
  undoButton.onclick = () => {
    undoButton.hidden = true;
    undo();
  };
  toast.dataset.shown = "yes";
  raiseToast();
  clearTimeout(fading);
  if (!lasting) fading = setTimeout(hideToast, undo || failed ? 12000 : 4000);
}

export const complain = (error) => tell(error.message, { failed: true });

closeButton.addEventListener("click", hideToast);
// `close` does not bubble.
document.addEventListener("close", raiseToast, true);
