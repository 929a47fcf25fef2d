// Writing a message. Its words and files wait in a queue until the daemon has them. Each goes under a key of
// its own, which a second try repeats, so the daemon stores it once even if only the answer was lost.

import { onFiles } from "./incoming.js";
import { refresh } from "./refreshing.js";
import { post } from "./requests.js";

const byId = (id) => document.getElementById(id);
const [composer, words, attached, unsent] = ["composer", "words", "attached", "unsent"].map(byId);
// By key: a `file` or a `message`, its `row`, and whether it `isDue`, as it is once 发送 was pressed.
const queue = new Map();

// Not `randomUUID`, which a page on plain HTTP lacks unless it is on loopback.
const newKey = () => [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => (byte % 16).toString(16)).join("");
const messages = () => [...queue.values()].map((each) => each.message).filter(Boolean);
const keepDraft = () => sessionStorage.setItem("draft", JSON.stringify({ text: words.value, messages: messages() }));

function explain(text) {
  unsent.textContent = text;
  unsent.hidden = !text;
}

function enqueue(key, { file, message }) {
  const row = byId("attachment").content.firstElementChild.cloneNode(true);
  const [preview, name, remove] = row.children;
  name.textContent = file?.name ?? message.text;
  preview.onload = () => (preview.hidden = false);
  if (file?.type.startsWith("image/")) preview.src = URL.createObjectURL(file);
  remove.onclick = () => {
    if (message) words.value = [message.text, words.value].filter(Boolean).join("\n");
    dequeue(key);
  };
  queue.set(key, { file, message, row });
  attached.append(row);
}

function dequeue(key) {
  const row = queue.get(key)?.row;
  if (!row) return;
  URL.revokeObjectURL(row.firstElementChild.src);
  row.remove();
  queue.delete(key);
  if (!queue.size) explain("");
  keepDraft();
}

function attach(added, refusals = []) {
  const largest = Number(byId("files").dataset.largest);
  for (const file of added) {
    if (file.size > largest) refusals.push(`${file.name}：文件太大（上限 ${largest >> 20} MB）。`);
    else enqueue(newKey(), { file });
  }
  explain(refusals.join("\n"));
  words.focus();
}

function deliver(key, { file, message }) {
  if (message) return post("/chat/say", new URLSearchParams(message));
  return post(`/chat/attach?${new URLSearchParams({ key, name: file.name, modified: file.lastModified })}`, file);
}

// It also takes what joins the queue meanwhile.
async function flush() {
  const refusals = [];
  for (const [key, entry] of queue) {
    // A refused file holds up no other file. Words wait for it, or 这张 would mean an earlier one.
    if (!entry.isDue || (entry.message && refusals.length)) continue;
    entry.row.inert = true;
    await deliver(key, entry).then(
      () => dequeue(key),
      (error) => refusals.push(entry.file ? `${entry.file.name}：${error.message}` : error.message),
    );
    entry.row.inert = false;
  }
  if (refusals.length) explain(`还没发出去。${refusals.join("\n")}`);
}

async function send() {
  // Words that wait from an earlier try go behind a file that has taken a refused one's place.
  for (const message of composer.ariaBusy ? [] : messages()) {
    dequeue(message.key);
    enqueue(message.key, { message });
  }
  if (words.value.trim()) {
    const question = [...document.querySelectorAll(".message.kairos")].at(-1)?.dataset.question ?? "";
    const message = { key: newKey(), text: words.value, question };
    enqueue(message.key, { message });
    words.value = "";
  }
  keepDraft();
  for (const entry of queue.values()) entry.isDue = true;
  if (composer.ariaBusy || !queue.size) return;
  composer.ariaBusy = "true";
  explain("");
  await flush();
  composer.ariaBusy = null;
  byId("scroller").scrollTop = 0; // the foot, since it is laid out from there
  refresh().catch(() => {}); // the next round tells of a failure
}

// A send whose answer was lost shows up in the conversation.
const clearWhatArrived = () => [...queue.keys()].filter((key) => byId(`page:${key}`)).forEach(dequeue);

byId("send").addEventListener("click", send);
words.addEventListener("input", keepDraft);
words.addEventListener("keydown", (event) => {
  // While an input method composes, Enter is its own. Safari says so only by the key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  send();
});
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-example]")) return;
  // It takes the place of an example that was tapped before, but not of the owner's own words.
  const examples = [...document.querySelectorAll("[data-example]")].map((each) => each.textContent);
  const own = words.value.split("\n").filter((line) => !examples.includes(line)).join("\n");
  words.value = (own && `${own}\n`) + target.textContent;
  words.focus();
  keepDraft();
});
document.addEventListener("refreshed", clearWhatArrived);
onFiles(attach);
// The words are kept for a reload, but files cannot be.
addEventListener("beforeunload", (event) => queue.size > messages().length && event.preventDefault());

const draft = JSON.parse(sessionStorage.getItem("draft")) ?? {};
const example = new URLSearchParams(location.search).get("try");
words.value = draft.text || example || "";
if (example) history.replaceState(null, "", "/chat");
for (const message of draft.messages ?? []) enqueue(message.key, { message });
if (queue.size) explain("还没发出去。点“发送”再试一次。");
clearWhatArrived();
