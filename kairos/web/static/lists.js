// A tab stays current by fetching itself, and updating each element that has `data-region` and an id.

import "./dialogs.js";
import "./downloads.js";
import "./drafts.js";
import "./forms.js";
import { keepDoing, morph, parse, revealCurrent } from "./refreshing.js";
import { getText } from "./requests.js";
import { complain } from "./toast.js";

let latest = 0;

export async function refresh() {
  const turn = ++latest;
  const fresh = parse(await getText(location.href));
  if (turn !== latest) return;
  for (const region of fresh.querySelectorAll("[data-region]")) morph(document.getElementById(region.id), region);
  document.dispatchEvent(new CustomEvent("refreshed"));
}

document.addEventListener("changed", () => refresh().catch(complain));
keepDoing(refresh, 3000);
revealCurrent();
