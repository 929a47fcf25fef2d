// The grid: the address holds the filter, pages load on scrolling, and changes arrive by polling.

import { refreshDetail } from "./detail.js";
import "./filing.js";
import "./forms.js";
import { keepDoing, parse } from "./refreshing.js";
import { ask } from "./requests.js";
import { showSelection } from "./selection.js";
import { complain } from "./toast.js";

const [grid, words, found, nothing, end] = ["grid", "words", "found", "nothing", "end"].map((id) =>
  document.getElementById(id),
);
const cardsIn = (root) => [...root.querySelectorAll(".card")];
const isAhead = (a, b) => (a.dataset.at - b.dataset.at || a.dataset.id - b.dataset.id) > 0;
// HTML as it last came, so that what has not changed is left alone.
const sent = new Map();
let filter, marker, next, typing;
// An answer counts only if no newer listing was asked for meanwhile.
let listing = 0;
let isLoading = false;

async function get(path, more) {
  return (await ask(`${path}?${new URLSearchParams({ ...filter, ...more })}`)).json();
}

const isSearch = () => Boolean(filter.q || filter.like);

function tally(count, close) {
  if (filter.like) return `和 #${filter.like} 类似的 ${count} 项`;
  if (close === count) return `没有完全对上的，这 ${count} 项比较相近`;
  return `找到 ${count - close} 项${close ? `，另有 ${close} 项相近` : ""}`;
}

async function load({ known = "" } = {}) {
  const turn = ++listing;
  filter = Object.fromEntries(new URLSearchParams(location.search));
  isLoading = true;
  try {
    const answer = await get("/archive/cards", { known });
    if (turn !== listing) return;
    // A search is asked again whenever anything changes, and mostly finds the same.
    if (!isSearch() || answer.cards !== sent.get("found")) replaceCards(answer.cards);
    sent.set("found", isSearch() && answer.cards);
    ({ marker, next } = answer);
    const count = cardsIn(grid).length;
    found.textContent = answer.cut ? `只列出最相关的 ${count} 项，多写一个词可以缩小范围` : tally(count, answer.close);
    found.hidden = !isSearch() || !count;
    arrange(answer.regions);
  } finally {
    if (turn === listing) isLoading = false;
  }
}

function replaceCards(html) {
  const ticked = new Set(cardsIn(grid).filter(isTicked).map((card) => card.dataset.id));
  grid.replaceChildren(parse(html));
  for (const card of cardsIn(grid)) card.querySelector("input").checked = ticked.has(card.dataset.id);
}

async function loadMore() {
  if (!next || isLoading) return;
  const [turn, after] = [listing, next];
  const answer = await get("/archive/cards", { after });
  if (turn !== listing || after !== next) return;
  const shown = new Set(cardsIn(grid).map((card) => card.dataset.id));
  grid.append(...cardsIn(parse(answer.cards)).filter((card) => !shown.has(card.dataset.id)));
  next = answer.next;
  arrange();
}

async function catchUp() {
  if (isLoading) return;
  if (marker === undefined) return load();
  const turn = listing;
  const news = await get("/archive/news", { marker });
  if (turn !== listing || !news.changed || news.marker === marker) return;
  refreshDetail(news.changed);
  if (isSearch() || news.cut) return load();
  marker = news.marker;
  const fresh = new Map(cardsIn(parse(news.cards)).map((card) => [card.dataset.id, card]));
  for (const id of news.changed) {
    const [old, card] = [grid.querySelector(`[data-id="${id}"]`), fresh.get(String(id))];
    old?.remove();
    if (!card) continue;
    card.querySelector("input").checked = old !== null && isTicked(old);
    const follower = cardsIn(grid).find((other) => isAhead(card, other));
    // One that belongs beyond the loaded pages comes with its own page.
    if (follower || !next || old) grid.insertBefore(card, follower ?? null);
  }
  if (next) next = cardsIn(grid).at(-1)?.dataset.id;
  if (next === undefined) return load();
  arrange(news.regions);
}

function isTicked(card) {
  return card.querySelector("input").checked;
}

function arrange(regions = "") {
  for (const region of [...parse(regions).children]) {
    if (sent.get(region.id) === region.outerHTML) continue;
    sent.set(region.id, region.outerHTML);
    const shown = document.getElementById(region.id);
    const { scrollLeft, scrollTop } = shown;
    shown.replaceWith(region);
    region.scrollTo(scrollLeft, scrollTop);
  }
  headMonths();
  const bare = document.querySelector("#heading .busy") ? "filing" : "all";
  const kind = filter.trash ? "trash" : filter.like ? "like" : filter.q ? "search" : filter.category || filter.month ? "filter" : bare;
  nothing.hidden = grid.childElementCount > 0;
  for (const each of nothing.children) each.hidden = each.dataset.when !== kind;
  grid.parentElement.classList.toggle("in-trash", Boolean(filter.trash));
  showSelection();
  // Observing anew reports the end again if it is still in view.
  scrolling.disconnect();
  scrolling.observe(end);
}

function headMonths() {
  for (const heading of grid.querySelectorAll(":scope > h2")) heading.remove();
  if (isSearch() || filter.trash) return;
  let month;
  for (const card of cardsIn(grid)) {
    if (card.dataset.month === month) continue;
    month = card.dataset.month;
    card.before(Object.assign(document.createElement("h2"), { textContent: month }));
  }
}

function go(wanted, { isTyping = false } = {}) {
  const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  // Typing leaves the counts as they are, and needs no step in the history.
  const isSameScope = isTyping && !filter.trash && !isLoading;
  history[isTyping ? "replaceState" : "pushState"](null, "", `/?${query}`.replace(/\?$/, ""));
  words.value = isTyping ? words.value : (wanted.q ?? "");
  scrollTo(0, 0);
  load({ known: isSameScope ? marker : "" }).catch(complain);
}

function search(event) {
  clearTimeout(typing);
  if (event.isComposing) return;
  typing = setTimeout(() => go({ ...filter, trash: "", like: "", q: words.value.trim() }, { isTyping: true }), 120);
}

const scrolling = new IntersectionObserver(
  (entries) => entries.at(-1).isIntersecting && loadMore().catch(complain),
  { rootMargin: "1200px" },
);

words.addEventListener("input", search);
words.addEventListener("compositionend", search);
document.addEventListener("change", ({ target }) => target.id === "month" && go({ ...filter, like: "", month: target.value }));
document.addEventListener("click", (event) => {
  const link = event.target.closest("#categories a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const wanted = Object.fromEntries(new URL(link.href).searchParams);
  go(wanted.trash ? wanted : { ...wanted, q: filter.q });
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=checkbox]), textarea")) return;
  event.preventDefault();
  words.focus();
});
addEventListener("popstate", () => {
  const wanted = new URLSearchParams(location.search);
  if (String(wanted) === String(new URLSearchParams(filter))) return;
  words.value = wanted.get("q") ?? "";
  load().catch(complain);
});
document.addEventListener("changed", () => catchUp().catch(complain));

load().catch(complain);
keepDoing(catchUp, 1000);
