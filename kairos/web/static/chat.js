// The conversation's messages: keeping up with them, their pictures, and the earlier ones.

import "./composer.js";
import { refresh } from "./lists.js";
import { keepDoing } from "./refreshing.js";
import { ask, post } from "./requests.js";
import { complain } from "./toast.js";

const messages = document.getElementById("messages");
const title = document.title;
const latest = () => Number([...messages.querySelectorAll("[data-number]")].at(-1)?.dataset.number ?? 0);
let seen = 0;

// An <img> cannot send the token, so its file is fetched, once it nears the screen.
const pictures = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    pictures.unobserve(target);
    // One that fails shows its name, and is watched again after the next round.
    ask(target.dataset.file).then(async (file) => (target.src = URL.createObjectURL(await file.blob())), () => {});
  }
});

function followNews() {
  for (const each of messages.querySelectorAll("img[data-file]:not([src])")) pictures.observe(each);
  document.title = document.hidden && latest() > seen ? `【新消息】${title}` : title;
  if (document.hidden || latest() <= seen) return;
  seen = latest();
  post("/chat/seen", new URLSearchParams({ number: seen })).catch(() => (seen = 0));
}

function showEarlier(button) {
  history.replaceState(null, "", `?last=${button.value}`);
  refresh().catch(complain);
}

messages.addEventListener("click", ({ target }) => target.id === "earlier" && showEarlier(target));
document.addEventListener("refreshed", followNews);
document.addEventListener("visibilitychange", followNews);
followNews();
keepDoing(() => document.getElementById("working") && refresh(), 300);
// Other tabs rest while they are out of view. This one has reminders to show, in its title.
setInterval(() => document.hidden && refresh().catch(() => {}), 15000);
