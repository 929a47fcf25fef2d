// Bringing what is shown up to date, without disturbing what the owner is doing in it.

import { Idiomorph } from "./idiomorph.esm.js"; // 0.8.0, as its makers publish it
import { getText } from "./requests.js";

const LONGEST_ROUND = 6000;
const failures = new Map();
let latest = 0;

// drafts.js marks a field with `data-old` from the first keystroke until it is saved or reset.
const holdsTyping = (node) => Boolean(node.querySelector?.("[data-old]"));

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

const callbacks = {
  beforeNodeMorphed(shown, fresh) {
    if (shown.isEqualNode(fresh) || shown.matches?.("[data-keep], [data-refusal]")) return false;
    if (shown.matches?.("[data-old]")) {
      // What 取消 goes back to.
      if (shown.defaultValue !== fresh.defaultValue) shown.defaultValue = fresh.defaultValue;
      return false;
    }
    if (shown.matches?.(".editing")) fresh.classList.add("editing");
  },
  beforeAttributeUpdated: (name) => name !== "open" && name !== "aria-busy",
  beforeNodeRemoved: (node) => !holdsTyping(node),
};

// Makes `shown` like `fresh`. A row needs an id, so that an open editor stays with its own row.
// An element with `data-keep` belongs to a script, and is left alone.
export function morph(shown, fresh) {
  Idiomorph.morph(shown, fresh, { callbacks });
}

// The tab fetches itself, and updates each element that has `data-region` and an id.
export async function refresh() {
  const turn = ++latest;
  const fresh = parse(await getText(location.href));
  if (turn !== latest) return;
  for (const region of fresh.querySelectorAll("[data-region]")) morph(document.getElementById(region.id), region);
  document.dispatchEvent(new CustomEvent("refreshed"));
}

// Repeats `task` while the page is in view. For as long as it fails or hangs, a banner says so.
export function keepDoing(task, milliseconds) {
  const round = async () => {
    if (!document.hidden) {
      const hanging = setTimeout(noteFailure, LONGEST_ROUND, round, "Kairos 没有回应，这里显示的可能已经过时。");
      try {
        await task();
        noteFailure(round, null);
      } catch (error) {
        noteFailure(round, error.message);
      }
      clearTimeout(hanging);
    }
    setTimeout(round, milliseconds);
  };
  setTimeout(round, milliseconds);
}

function noteFailure(round, cause) {
  if (cause) failures.set(round, cause);
  else failures.delete(round);
  const [banner, [text = ""]] = [document.getElementById("lost"), failures.values()];
  if (banner.textContent !== text) banner.textContent = text;
  banner.hidden = !text;
}

// Scrolls a list of choices, and not the window, so that the chosen one is in view.
export function revealCurrent() {
  // With no month chosen, the chart shows its latest.
  const links = [".months a:last-child", ":is(.side, .months) [aria-current]"];
  for (const link of links.map((each) => document.querySelector(each)).filter(Boolean)) {
    const [list, inner] = [link.parentElement, link.getBoundingClientRect()];
    const outer = list.getBoundingClientRect();
    const left = inner.left + inner.width / 2 - (outer.left + outer.width * 0.4);
    const isOutOfView = inner.top < outer.top || inner.bottom > outer.bottom - inner.height;
    list.scrollBy(left, isOutOfView ? inner.top - outer.top - outer.height / 2 : 0);
  }
}
