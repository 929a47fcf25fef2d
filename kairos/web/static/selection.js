// Ticking cards, and choosing where to move them. A tick outlasts its card, which a search may hide.

import { dismiss, openSheet } from "./dialogs.js";
import { cardOf, cards, hasMore, isCut, loadUntil, numbers } from "./grid.js";
import { complain, tell } from "./toast.js";

const [grid, bar, mover] = ["grid", "selection", "mover"].map((id) => document.getElementById(id));
const MOST = Number(bar.dataset.most);
const ticked = new Set();
let anchor;

function showSelection() {
  for (const card of cards()) card.querySelector("input").checked = ticked.has(card.dataset.id);
  const unseen = [...ticked].filter((number) => !cardOf(number)).length;
  bar.hidden = !ticked.size;
  bar.elements.ids.value = [...ticked].join(" ");
  bar.querySelector("output").defaultValue = `已选 ${ticked.size} 项${unseen ? `（${unseen} 项不在这里）` : ""}`;
  grid.classList.toggle("selecting", ticked.size > 0);
}

function tick(numbers, isTicked) {
  for (const number of numbers) ticked[isTicked ? "add" : "delete"](number);
  showSelection();
}

export const clearSelection = () => tick([...ticked], false);

async function tickAll() {
  if (bar.ariaBusy) return;
  // Nothing can be sent until the selection is whole.
  bar.ariaBusy = "true";
  const isSameListing = await loadUntil(() => cards().length > MOST).finally(() => (bar.ariaBusy = null));
  if (!isSameListing || bar.hidden) return;
  const unticked = numbers().filter((number) => !ticked.has(number));
  const others = unticked.filter((number) => !("closeMatch" in cardOf(number).dataset));
  const room = Math.max(0, MOST - ticked.size);
  tick(others.slice(0, room), true);
  if (others.length > room || hasMore()) tell(`一次最多处理 ${MOST} 项，后面的没有选上。`, { failed: true });
  else if (others.length < unticked.length) tell(`${unticked.length - others.length} 项只是相近，没有选上。`);
  else if (isCut()) tell(`只选了列出的 ${cards().length} 项，符合的可能还有。处理完这些，再选一次。`, { failed: true });
}

grid.addEventListener("click", (event) => {
  const number = event.target.closest(".card")?.dataset.id;
  if (!number || event.target.matches(".tick")) return;
  if (!event.target.matches("input")) {
    if (bar.hidden) return;
    event.preventDefault();
  }
  const all = numbers();
  const ends = [all.indexOf(number), all.indexOf(event.shiftKey && all.includes(anchor) ? anchor : number)];
  anchor = number;
  tick(all.slice(Math.min(...ends), Math.max(...ends) + 1), !ticked.has(number));
});

bar.addEventListener("reset", clearSelection);
document.getElementById("everything").addEventListener("click", () => tickAll().catch(complain));
document.addEventListener("arranged", showSelection);
document.addEventListener("news", ({ detail }) => tick(detail.left, false));
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !document.querySelector("dialog[open]")) clearSelection();
});

document.addEventListener("click", ({ target }) => {
  const form = target.closest("[data-move]")?.form;
  if (!form || form.ariaBusy) return;
  mover.querySelector("[name=ids]").value = form.elements.ids.value;
  openSheet(mover);
});
document.addEventListener("changed", ({ detail }) => {
  if (detail?.form?.parentElement !== mover) return;
  dismiss(mover);
  tick(mover.querySelector("[name=ids]").value.split(" "), false);
});
