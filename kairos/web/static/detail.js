// One item in a dialog. The address ends in its number, so that a phone's Back closes it.

import { holdsTyping, parse } from "./refreshing.js";
import { ask } from "./requests.js";
import { complain, raiseToast, tell } from "./toast.js";

const dialog = document.getElementById("detail");
const wanted = () => location.hash.match(/^#(\d+)$/)?.[1];
let wasOpenedHere = false;

async function show() {
  const number = wanted();
  if (!number) return dialog.close();
  const html = await (await ask(`/items/${number}`)).text();
  if (number !== wanted()) return;
  dialog.replaceChildren(parse(html), ...dialog.querySelectorAll("#toast"));
  if (!dialog.open) dialog.showModal();
  raiseToast();
  // Fitted to the window, a long screenshot would be a sliver.
  dialog.querySelector("figure img")?.addEventListener("load", ({ target }) => {
    target.classList.toggle("zoomed", target.naturalHeight > 3 * target.naturalWidth && innerWidth > 760);
  });
}

export function refreshDetail(changed) {
  if (changed.includes(Number(wanted())) && !holdsTyping(dialog)) show().catch(complain);
}

function step(by) {
  const numbers = [...document.querySelectorAll(".card")].map((card) => card.dataset.id);
  const neighbour = numbers[numbers.indexOf(wanted()) + by];
  if (!neighbour) return;
  history.replaceState(null, "", `#${neighbour}`);
  show().catch(complain);
}

function copy(element) {
  getSelection().selectAllChildren(element);
  // `navigator.clipboard` does not exist over plain HTTP on a private network.
  tell(document.execCommand("copy") ? "✓ 已复制" : "文字已选中，请手动复制。");
}

dialog.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (target === dialog || button?.hasAttribute("data-close")) dialog.close();
  else if (button?.dataset.step) step(Number(button.dataset.step));
  else if (button?.hasAttribute("data-copy")) copy(document.getElementById("text"));
  else if (target.matches("figure img")) target.classList.toggle("zoomed");
});
dialog.addEventListener("close", () => {
  if (!wanted()) return;
  if (wasOpenedHere) history.back();
  else history.replaceState(null, "", location.pathname + location.search);
});
document.addEventListener("keydown", ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && dialog.open && !target.closest("input, textarea, #mover")) step(by);
});
document.addEventListener("changed", ({ detail }) => detail?.address === "/archive/delete" && dialog.close());
addEventListener("hashchange", () => {
  wasOpenedHere = true;
  show().catch(complain);
});

show().catch(complain);
