// Bringing what is shown up to date, without disturbing what the owner is doing in it.

import { Idiomorph } from "./idiomorph.esm.js"; // 0.8.0, as its makers publish it
import { complain } from "./toast.js";

// forms.js marks a field with `data-old` from the first keystroke until it is saved or reset.
export const holdsTyping = (node) => Boolean(node.querySelector?.("[data-old]"));

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

const callbacks = {
  beforeNodeMorphed(shown, fresh) {
    if (shown.isEqualNode(fresh) || shown.matches?.("[data-keep]")) return false;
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

// Scrolls a list of choices, and not the window, so that the chosen one is in view.
export function revealCurrent() {
  for (const link of document.querySelectorAll(":is(.side, .months) [aria-current]")) {
    const [list, inner] = [link.parentElement, link.getBoundingClientRect()];
    const outer = list.getBoundingClientRect();
    const left = inner.left + inner.width / 2 - (outer.left + outer.width * 0.4);
    const isOutOfView = inner.top < outer.top || inner.bottom > outer.bottom - inner.height;
    list.scrollBy(left, isOutOfView ? inner.top - outer.top - outer.height / 2 : 0);
  }
}
