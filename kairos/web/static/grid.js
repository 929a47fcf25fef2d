// The cards of one filter: more load on scrolling, and changes arrive by polling.
// On the document, `arranged` fires when the cards differ, and `news` when items were changed.

import { morph, parse } from "./refreshing.js";
import { ask } from "./requests.js";
import { complain } from "./toast.js";

const [grid, end] = ["grid", "end"].map((id) => document.getElementById(id));
const main = grid.parentElement;
const cardsIn = (root) => [...root.querySelectorAll(".card")];
const isAhead = (a, b) => (a.at - b.at || a.id - b.id) > 0;
// An answer counts only while the listing that asked for it is still this one.
let listing = { filter: {} };

export const cards = () => cardsIn(grid);
export const numbers = () => cards().map((card) => card.dataset.id);
export const cardOf = (number) => grid.querySelector(`[data-id="${number}"]`);
export const hasMore = () => Boolean(listing.next);
export const isCut = () => listing.cut;
const isSearch = () => Boolean(listing.filter.q || listing.filter.like);

async function get(path, { filter }, more) {
  return (await ask(`${path}?${new URLSearchParams({ ...filter, ...more })}`)).json();
}

// Where the owner is, by a card: pixels alone would be wrong once newer cards have come.
export function place() {
  const all = cards();
  const top = scrollY > 0 && all.find((card) => card.getBoundingClientRect().top >= 0);
  return top ? { count: all.length, number: top.dataset.id, top: top.getBoundingClientRect().top, scrollY } : {};
}

function returnTo({ number, top, scrollY: pixels = 0 }) {
  const card = cardOf(number);
  scrollTo(0, card ? scrollY + card.getBoundingClientRect().top - top : pixels);
}

// The old cards cannot be touched while the new ones are on their way, and go if those do not come.
// So do the old heading and the mark on the old category.
export async function showListing(filter, wantedPlace = {}, { keepsCounts = false } = {}) {
  const known = (keepsCounts && !listing.loading && listing.marker) || "";
  const mine = (listing = { filter, wantedPlace });
  grid.inert = true;
  try {
    await load(mine, wantedPlace.count, known, () => wantedPlace);
  } catch (error) {
    if (mine !== listing) return;
    grid.replaceChildren();
    main.classList.add("failed");
    document.querySelector("#categories [aria-current]")?.removeAttribute("aria-current");
    arrange();
    throw error;
  }
}

function load(mine, count, known, placeAfterwards) {
  mine.loading = fetchPages(mine, count, known)
    .then((pages) => mine === listing && showPages(pages, placeAfterwards()))
    .finally(() => (mine.loading = null));
  return mine.loading;
}

async function fetchPages(mine, count = 0, known) {
  const pages = [await get("/archive/cards", mine, { known })];
  const size = cardsIn(parse(pages[0].cards)).length;
  while (mine === listing && pages.at(-1).next && pages.length * size < count) {
    pages.push(await get("/archive/cards", mine, pages.at(-1).next));
  }
  return pages;
}

function showPages(pages, wantedPlace) {
  const [first] = pages;
  const html = pages.map((page) => page.cards).join("");
  // A search is asked again whenever anything changes, and mostly finds the same.
  if (!isSearch() || html !== listing.html) grid.replaceChildren(parse(html));
  Object.assign(listing, { html, marker: first.marker, cut: first.cut, next: pages.at(-1).next });
  grid.inert = false;
  main.classList.remove("failed");
  main.classList.toggle("in-trash", Boolean(listing.filter.trash));
  arrange(first.notes + (first.regions ?? ""));
  returnTo(wantedPlace);
}

async function addPage(mine) {
  const answer = await get("/archive/cards", mine, mine.next);
  if (mine !== listing) return;
  grid.append(...cardsIn(parse(answer.cards)).filter((card) => !cardOf(card.dataset.id)));
  mine.next = answer.next;
  arrange();
}

// False if the filter changed meanwhile.
export async function loadUntil(isEnough) {
  const mine = listing;
  while (mine === listing && (mine.loading || (mine.next && !isEnough()))) {
    await (mine.loading ??= addPage(mine).finally(() => (mine.loading = null)));
  }
  return mine === listing;
}

export async function catchUp() {
  const mine = listing;
  if (mine.loading) return;
  const { marker } = mine;
  if (marker === undefined) return showListing(mine.filter, mine.wantedPlace);
  const news = await get("/archive/news", mine, { marker });
  if (mine !== listing || mine.loading || mine.marker !== marker) return;
  // The network is there, so a page that failed to load gets another try.
  if (!news.changed) return watchTheEnd();
  const before = numbers();
  if (isSearch() || news.cut) await load(mine, before.length, "", place);
  else takeIn(news);
  const left = before.filter((number) => !cardOf(number));
  document.dispatchEvent(new CustomEvent("news", { detail: { left } }));
}

// A corrected fact changes a search's answer, though no item has changed.
export async function askAgain() {
  const mine = listing;
  await mine.loading;
  if (mine === listing && mine.filter.q && mine.marker) await load(mine, 0, "", place);
}

function takeIn(news) {
  const fresh = new Map(cardsIn(parse(news.cards)).map((card) => [Number(card.dataset.id), card]));
  for (const number of news.changed) {
    const card = fresh.get(number);
    cardOf(number)?.remove();
    // One that belongs beyond the loaded pages comes with its own page.
    if (!card || (listing.next && isAhead(listing.next, card.dataset))) continue;
    grid.insertBefore(card, cards().find((other) => isAhead(card.dataset, other.dataset)) ?? null);
  }
  listing.marker = news.marker;
  arrange(news.regions);
}

function arrange(regions = "") {
  for (const region of [...parse(regions).children]) morph(document.getElementById(region.id), region);
  headMonths();
  watchTheEnd();
  document.dispatchEvent(new CustomEvent("arranged"));
}

function headMonths() {
  for (const heading of grid.querySelectorAll(":scope > h2")) heading.remove();
  if (isSearch() || listing.filter.trash) return;
  let month;
  for (const card of cards()) {
    if (card.dataset.month === month) continue;
    month = card.dataset.month;
    card.before(Object.assign(document.createElement("h2"), { textContent: month }));
  }
}

const scrolling = new IntersectionObserver(
  (entries) => {
    const count = cards().length;
    if (entries.at(-1).isIntersecting) loadUntil(() => cards().length > count).catch(complain);
  },
  { rootMargin: "1200px" },
);

// Observing anew reports the end again if it is still in view.
function watchTheEnd() {
  scrolling.disconnect();
  if (listing.next) scrolling.observe(end);
}
