// New memos, and files that are pasted, dropped or picked. Files go up one by one, and those that fail stay listed.

import { dismiss, openSheet } from "./dialogs.js";
import { onFiles } from "./incoming.js";
import { post } from "./requests.js";
import { hideToast, tell } from "./toast.js";

const MOST_NAMED = 3;
const [writer, panel, retry] = ["writer", "unsaved", "retry"].map((id) => document.getElementById(id));
// What is added while files are going up joins them, and one receipt covers all.
let batch;
// Since the list was last dismissed: the names that were saved, and a line and a file for each failure.
let [saved, unsaved] = [[], []];

async function file(files, refusals = []) {
  const isRunning = Boolean(batch);
  batch ??= { files: [], answers: [] };
  batch.files.push(...files);
  unsaved.push(...refusals.map((line) => ({ line })));
  if (isRunning) return;
  for (const [done, each] of batch.files.entries()) {
    tell(`正在上传 ${done + 1} / ${batch.files.length}…`, { lasting: true });
    try {
      batch.answers.push(await upload(each));
      saved.push(each.name);
    } catch (error) {
      unsaved.push({ file: each, line: `${each.name}：${error.message}` });
    }
  }
  if (batch.answers.length) tell(summary(batch.answers).join("\n"));
  else hideToast();
  batch = null;
  listUnsaved();
  document.dispatchEvent(new CustomEvent("changed"));
}

function listUnsaved() {
  const [count, list, others] = panel.children;
  if (!unsaved.length) saved = [];
  count.textContent = `${saved.length ? `存好了 ${saved.length} 个，` : ""}这 ${unsaved.length} 个没有存上：`;
  list.replaceChildren(...unsaved.map(({ line }) => Object.assign(document.createElement("li"), { textContent: line })));
  others.lastElementChild.textContent = saved.join("、");
  [panel.hidden, others.hidden, retry.hidden] = [!unsaved.length, !saved.length, !unsaved.some((each) => each.file)];
  panel.scrollIntoView({ block: "center" });
}

function upload(body) {
  const about = new URLSearchParams({ name: body.name, modified: body.lastModified });
  return post(`/archive/add?${about}`, body);
}

function summary(answers) {
  if (answers.length <= MOST_NAMED) return answers.map((answer) => answer.receipt);
  const repeats = answers.filter((answer) => answer.repeat).length;
  const taken = answers.length - repeats;
  return [taken && `✓ 已收到 ${taken} 个文件`, repeats && `${repeats} 个文件已存档过，没有再存`].filter(Boolean);
}

// Leaving would stop the uploads without a word.
addEventListener("beforeunload", (event) => batch && event.preventDefault());

retry.addEventListener("click", () => file(unsaved.splice(0).map((each) => each.file).filter(Boolean)));
document.getElementById("give-up").addEventListener("click", () => {
  unsaved = [];
  listUnsaved();
});
document.getElementById("write").addEventListener("click", () => openSheet(writer));
document.addEventListener("changed", ({ detail }) => detail?.address === "/archive/memo" && dismiss(writer));

onFiles(file);
