// One item in a dialog. The address ends in its number, so that a phone's Back closes it.

import { restoreDrafts } from "./drafts.js";
import { cardOf, loadUntil, numbers } from "./grid.js";
import { morph, parse } from "./refreshing.js";
import { getText } from "./requests.js";
import { complain, raiseToast, tell } from "./toast.js";

const dialog = document.getElementById("detail");
const wanted = () => location.hash.match(/^#(\d+)$/)?.[1];
// The cards before the open item, which mark its place once it has been moved out of the grid.
let ahead = [];
let latest = 0;

export function showItem() {
  notePlace();
  if (wanted()) fetchItem().catch(giveUp);
  else dialog.close();
}

async function fetchItem() {
  const [turn, number] = [++latest, wanted()];
  const fresh = parse(await getText(`/items/${number}`)).firstElementChild;
  if (turn !== latest || number !== wanted()) return;
  const shown = dialog.firstElementChild;
  if (shown.id !== fresh.id || !dialog.open) {
    shown.replaceWith(document.importNode(fresh, true));
    restoreDrafts(dialog);
    dialog.scrollTo(0, 0);
    fitPicture();
  }
  morph(dialog.firstElementChild, fresh);
  if (dialog.open) return;
  dialog.showModal();
  raiseToast();
}

// The address must not name one item while another is shown.
function giveUp(error) {
  if (dialog.open) dialog.close();
  else leaveAddress();
  complain(error);
}

function leaveAddress() {
  if (!wanted()) return;
  if (history.state?.isOverGrid) history.back();
  else history.replaceState(history.state, "", location.pathname + location.search);
}

// Fitted whole, a long screenshot would be a sliver.
function fitPicture() {
  const picture = dialog.querySelector("figure img");
  dialog.classList.toggle("tall", Boolean(picture) && picture.naturalHeight > 1.7 * picture.naturalWidth);
}

function notePlace() {
  const position = numbers().indexOf(wanted());
  if (position >= 0) ahead = numbers().slice(0, position);
}

function neighbour(by) {
  const all = numbers();
  if (all.includes(wanted())) return all[all.indexOf(wanted()) + by];
  return all[all.indexOf(ahead.findLast(cardOf)) + (by > 0 ? 1 : 0)];
}

async function step(by) {
  if (by > 0) await loadUntil(() => neighbour(by));
  if (!wanted()) return;
  const number = neighbour(by);
  if (!number) return tell(by > 0 ? "后面没有了。" : "前面没有了。");
  history.replaceState(history.state, "", `#${number}`);
  cardOf(number).scrollIntoView({ block: "nearest" });
  showItem();
}

function copy(element) {
  getSelection().selectAllChildren(element);
  // `navigator.clipboard` does not exist over plain HTTP on a private network.
  tell(document.execCommand("copy") ? "✓ 已复制" : "文字已选中，请手动复制。");
}

const refresh = () => wanted() && fetchItem().catch(complain);

dialog.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.step) step(Number(button.dataset.step)).catch(complain);
  else if (button?.hasAttribute("data-copy")) copy(document.getElementById(button.dataset.copy) ?? button.previousElementSibling);
});
dialog.addEventListener("load", fitPicture, true);
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  leaveAddress();
  cardOf(dialog.firstElementChild.dataset.id)?.querySelector("a").focus({ preventScroll: true });
});
document.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!by || altKey || metaKey || !dialog.open || target.closest("input, textarea, #mover, #viewer")) return;
  step(by).catch(complain);
});
document.addEventListener("arranged", notePlace);
document.addEventListener("news", refresh);
document.addEventListener("changed", ({ detail }) => (detail?.address === "/archive/delete" ? dialog.close() : refresh()));
