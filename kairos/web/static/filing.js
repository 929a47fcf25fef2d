// New memos, and files that are pasted, dropped or picked. Files go up one by one, and each refusal is named.

import { ask } from "./requests.js";
import { tell } from "./toast.js";

const [picker, overlay] = ["files", "drop"].map((id) => document.getElementById(id));
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

async function file(files, refusals = []) {
  const receipts = [];
  for (const [done, each] of files.entries()) {
    tell(`正在上传 ${done + 1} / ${files.length}…`);
    try {
      const address = `/archive/add?${new URLSearchParams({ name: each.name, modified: each.lastModified })}`;
      receipts.push((await (await ask(address, { method: "POST", body: each })).json()).receipt);
    } catch (error) {
      refusals.push(`${each.name}：${error.message}`);
    }
  }
  const taken = receipts.length > 3 ? [`✓ 已收到 ${receipts.length} 个文件`] : receipts;
  tell([...taken, ...refusals].join("\n"), { failed: refusals.length > 0 });
  document.dispatchEvent(new CustomEvent("changed"));
}

const writer = document.getElementById("writer");
document.getElementById("write").addEventListener("click", () => writer.showModal());
writer.querySelector("[data-close]").addEventListener("click", () => writer.close());
document.addEventListener("changed", ({ detail }) => detail?.address === "/archive/memo" && writer.close());

document.getElementById("pick").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  if (picker.files.length) file([...picker.files]);
  picker.value = "";
});

document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Office programs copy text together with a picture of it.
  if (!files.length || (types.includes("text/plain") && event.target.matches("input, textarea"))) return;
  event.preventDefault();
  file([...files]);
});

document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  overlay.hidden = false;
});
document.addEventListener("dragleave", ({ relatedTarget }) => (overlay.hidden ||= !relatedTarget));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  overlay.hidden = true;
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const folders = dropped.filter((item) => item.webkitGetAsEntry()?.isDirectory);
  file(
    dropped.filter((item) => !folders.includes(item)).map((item) => item.getAsFile()),
    folders.map((item) => `${item.getAsFile().name}：这是文件夹。请拖入里面的文件，或者用 kairos add。`),
  );
});
