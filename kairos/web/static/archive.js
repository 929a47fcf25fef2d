// The archive's address holds its filter, and each entry in the history holds the place in the grid.

import { showItem } from "./detail.js";
import "./filing.js";
import { askAgain, catchUp, place, showListing } from "./grid.js";
import "./lists.js";
import { keepDoing, revealCurrent } from "./refreshing.js";
import { clearSelection } from "./selection.js";
import { complain } from "./toast.js";

const [grid, words] = ["grid", "words"].map((id) => document.getElementById(id));
const filterOf = ({ search }) => Object.fromEntries(new URLSearchParams(search));
let filter, typing, resting;

function rememberPlace() {
  if (!grid.inert) history.replaceState({ ...history.state, place: place() }, "");
}

function followAddress({ isTyping = false } = {}) {
  showItem();
  const [old, wanted] = [filter ?? {}, filterOf(location)];
  if (JSON.stringify(wanted) === JSON.stringify(filter)) return;
  filter = wanted;
  // Ticks are gathered across searches, but must not follow the owner unseen into another category.
  if (old.trash !== wanted.trash || !(old.q || wanted.q)) clearSelection();
  grid.parentElement.classList.toggle("filtered", Object.values(wanted).some(Boolean));
  if (!isTyping) words.value = wanted.q ?? "";
  words.placeholder = wanted.trash ? "在回收站里搜索" : words.dataset.placeholder;
  showListing(wanted, history.state?.place, { keepsCounts: isTyping && !old.like }).then(revealCurrent, complain);
}

function go(wanted, { isTyping = false } = {}) {
  clearTimeout(typing);
  const query = String(new URLSearchParams(Object.entries(wanted).filter(([, value]) => value)));
  if (query === location.search.slice(1) && !location.hash) return;
  rememberPlace();
  // A search is one step in the history, however many keys it takes.
  history[isTyping && filter.q ? "replaceState" : "pushState"](null, "", query ? `/?${query}` : "/");
  followAddress({ isTyping });
}

function search(event) {
  clearTimeout(typing);
  if (event.isComposing) return;
  typing = setTimeout(() => go({ ...filter, like: "", q: words.value.trim() }, { isTyping: true }), 120);
}

function followLink(event) {
  const link = event.target.closest("main a[href]");
  if (link?.pathname !== "/" || link.origin !== location.origin) return;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const wanted = filterOf(link);
  if (link.hash) {
    if (link.hash !== location.hash) history.pushState({ place: place(), isOverGrid: true }, "", link.hash);
    showItem();
  } else if (link.closest("#categories")) go({ month: !wanted.trash && filter.month, ...wanted, q: filter.q });
  else go(wanted);
}

words.dataset.placeholder = words.placeholder;
words.addEventListener("input", search);
words.addEventListener("compositionend", search);
document.addEventListener("change", ({ target }) => {
  if (target.id === "month") go({ ...filter, like: "", month: target.value });
});
document.addEventListener("click", rememberPlace, true);
document.addEventListener("click", followLink);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=checkbox]), textarea")) return;
  event.preventDefault();
  words.focus();
});
document.addEventListener("changed", () => catchUp().then(askAgain).catch(complain));
addEventListener("popstate", () => followAddress());
addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(rememberPlace, 150);
});

history.scrollRestoration = "manual";
followAddress();
keepDoing(catchUp, 1000);
