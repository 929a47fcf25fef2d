// The conversation's messages: keeping up with them, their pictures, and the earlier ones.

import "./composer.js";
import "./lists.js";
import { keepDoing, refresh } from "./refreshing.js";
import { ask, post } from "./requests.js";
import { complain } from "./toast.js";

const [messages, scroller] = ["messages", "scroller"].map((id) => document.getElementById(id));
const title = document.title;
const latest = () => Number([...messages.querySelectorAll("[data-number]")].at(-1)?.dataset.number ?? 0);
const topOf = (element) => element.getBoundingClientRect().top;
let [seen, shown, isAtTheFoot] = [0, 0, true];

// An <img> cannot send the token, so its file is fetched, once it nears the screen.
const pictures = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    pictures.unobserve(target);
    // One that fails shows its name, and is watched again after the next round.
    ask(target.dataset.file).then(async (file) => (target.src = URL.createObjectURL(await file.blob())), () => {});
  }
});

// The browser keeps the foot in view, which would open a long answer at its end.
function showStartOfNews() {
  const news = [...messages.querySelectorAll("[data-number]")].filter((each) => each.dataset.number > shown);
  const first = news.at(shown ? 0 : -1);
  if (first && isAtTheFoot) scroller.scrollTop += Math.min(0, topOf(first) - topOf(scroller));
  shown = latest();
}

function followNews() {
  showStartOfNews();
  for (const each of messages.querySelectorAll("img[data-file]:not([src])")) pictures.observe(each);
  document.title = document.hidden && latest() > seen ? `【新消息】${title}` : title;
  if (document.hidden || latest() <= seen) return;
  seen = latest();
  post("/chat/seen", new URLSearchParams({ number: seen })).catch(() => (seen = 0));
}

function showEarlier(button) {
  const { id } = messages.querySelector(".message");
  // By its foot, since the time above it may go.
  const foot = () => document.getElementById(id).getBoundingClientRect().bottom;
  const place = foot();
  document.addEventListener("refreshed", () => scroller.scrollBy(0, foot() - place), { once: true });
  history.replaceState(null, "", `?last=${button.value}`);
  refresh().catch(complain);
}

scroller.addEventListener("scroll", () => (isAtTheFoot = scroller.scrollTop > -40));
messages.addEventListener("click", ({ target }) => target.id === "earlier" && showEarlier(target));
document.addEventListener("refreshed", followNews);
document.addEventListener("visibilitychange", followNews);
followNews();
keepDoing(() => document.getElementById("working") && refresh(), 300);
// Other tabs rest while they are out of view. This one has reminders to show, in its title.
setInterval(() => document.hidden && refresh().catch(() => {}), 15000);
