// Writing a message. Its words and files stay here until the daemon has them. Each goes under a key of its
// own, which a second try repeats, so the daemon stores it once even if only the answer was lost.

import { onFiles } from "./incoming.js";
import { refresh } from "./lists.js";
import { post } from "./requests.js";

const byId = (id) => document.getElementById(id);
const [composer, words, attached, unsent] = ["composer", "words", "attached", "unsent"].map(byId);
const files = new Map(); // by key: the file and its row
let attempt; // the text that was last sent, until the daemon is known to have it

// Not `randomUUID`, which a page on plain HTTP lacks unless it is on loopback.
const newKey = () => [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => (byte % 16).toString(16)).join("");
const hasArrived = (key) => byId(`page:${key}`);
const keepDraft = () => sessionStorage.setItem("draft", JSON.stringify({ text: words.value, attempt }));

function explain(text) {
  unsent.textContent = text;
  unsent.hidden = !text;
}

function attach(added, refusals = []) {
  const largest = Number(byId("files").dataset.largest);
  for (const file of added) {
    if (file.size > largest) {
      refusals.push(`${file.name}：文件太大（上限 ${largest >> 20} MB）。`);
      continue;
    }
    const [key, row] = [newKey(), byId("attachment").content.firstElementChild.cloneNode(true)];
    const [preview, name, remove] = row.children;
    name.textContent = file.name;
    preview.onload = () => (preview.hidden = false);
    if (file.type.startsWith("image/")) preview.src = URL.createObjectURL(file);
    remove.onclick = () => detach(key);
    files.set(key, { file, row });
    attached.append(row);
  }
  explain(refusals.join("\n"));
  words.focus();
}

function detach(key) {
  const row = files.get(key)?.row;
  if (!row) return;
  URL.revokeObjectURL(row.firstElementChild.src);
  row.remove();
  files.delete(key);
}

// What was typed while it was on its way stays.
function clearSentText() {
  if (attempt && words.value.startsWith(attempt.text)) words.setRangeText("", 0, attempt.text.length, "preserve");
  attempt = undefined;
  keepDraft();
}

function noteAttempt() {
  if (attempt?.text === words.value) return;
  const question = [...document.querySelectorAll(".message.kairos")].at(-1)?.dataset.question ?? "";
  attempt = words.value.trim() ? { key: newKey(), text: words.value, question } : undefined;
  keepDraft();
}

// Returns the refusals. One file that is refused does not hold up the others.
async function sendFiles() {
  const refusals = [];
  for (const [key, { file }] of files) {
    const address = `/chat/attach?${new URLSearchParams({ key, name: file.name, modified: file.lastModified })}`;
    await post(address, file).then(
      () => detach(key),
      (error) => refusals.push(`${file.name}：${error.message}`),
    );
  }
  return refusals;
}

async function send() {
  if (composer.ariaBusy || !(files.size || words.value.trim())) return;
  composer.ariaBusy = "true";
  explain("");
  noteAttempt();
  try {
    // The words wait for their files, or 这张 would mean an earlier one.
    const refusals = await sendFiles();
    if (refusals.length) throw new Error(refusals.join("\n"));
    if (attempt) await post("/chat/say", new URLSearchParams(attempt));
    clearSentText();
  } catch (error) {
    explain(`还没发出去。${error.message}`);
  }
  composer.ariaBusy = null;
  byId("scroller").scrollTop = 0; // the foot, since it is laid out from there
  refresh().catch(() => {}); // the next round tells of a failure
}

// A send whose answer was lost shows up in the conversation.
function clearWhatArrived() {
  const arrived = [...files.keys(), attempt?.key].filter(hasArrived);
  arrived.forEach(detach);
  if (arrived.includes(attempt?.key)) clearSentText();
  if (arrived.length && !files.size && !attempt) explain("");
}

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
addEventListener("beforeunload", (event) => files.size && event.preventDefault());

const draft = JSON.parse(sessionStorage.getItem("draft")) ?? { text: "" };
[words.value, attempt] = [draft.text, draft.attempt];
clearWhatArrived();
