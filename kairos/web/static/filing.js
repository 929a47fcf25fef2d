// New memos, and files that are pasted, dropped or picked. Files go up one by one, and each refusal is named.

import { onFiles } from "./incoming.js";
import { post } from "./requests.js";
import { tell } from "./toast.js";

const MOST_NAMED = 3;
// What is added while files are going up joins them, and one receipt covers all.
let batch;

async function file(files, refusals = []) {
  const isRunning = Boolean(batch);
  batch ??= { files: [], refusals: [], answers: [] };
  batch.files.push(...files);
  batch.refusals.push(...refusals);
  if (isRunning) return;
  for (const [done, each] of batch.files.entries()) {
    tell(`正在上传 ${done + 1} / ${batch.files.length}…`, { lasting: true });
    await upload(each).then(
      (answer) => batch.answers.push(answer),
      (error) => batch.refusals.push(`${each.name}：${error.message}`),
    );
  }
  tell([...summary(batch.answers), ...batch.refusals].join("\n"), { failed: batch.refusals.length > 0 });
  batch = null;
  document.dispatchEvent(new CustomEvent("changed"));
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

const writer = document.getElementById("writer");
document.getElementById("write").addEventListener("click", () => writer.showModal());
document.addEventListener("changed", ({ detail }) => detail?.address === "/archive/memo" && writer.close());

onFiles(file);
