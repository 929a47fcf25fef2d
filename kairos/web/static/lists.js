// Memory, agenda and status stay current by fetching themselves and swapping the regions that changed.

import { ask, complain, isBeingEdited, keepDoing, parse } from "./forms.js";

const regionsOf = (root) => [...root.querySelectorAll("[data-region]")];
// As the server sent them: an opened history changes the page, and is no reason to swap.
const sent = new Map(regionsOf(document).map((region) => [region.id, region.outerHTML]));
let latest = 0;

async function refresh() {
  const turn = ++latest;
  const fresh = parse(await (await ask(location.href)).text());
  if (turn !== latest) return;
  for (const region of regionsOf(fresh)) {
    const shown = document.getElementById(region.id);
    if (sent.get(region.id) === region.outerHTML || isBeingEdited(shown)) continue;
    sent.set(region.id, region.outerHTML);
    shown.replaceWith(region);
  }
}

document.addEventListener("changed", () => refresh().catch(complain));
keepDoing(refresh, 3000);
document.querySelector(".side [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
