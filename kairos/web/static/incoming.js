// Files that are picked, pasted or dropped. The tab has an input #files, an overlay #drop, and [data-pick] buttons.

const [picker, overlay] = ["files", "drop"].map((id) => document.getElementById(id));
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
let take;

// `receiver` gets the files, and a line for each thing that is not one.
export const onFiles = (receiver) => (take = receiver);

document.addEventListener("click", ({ target }) => target.closest("[data-pick]") && picker.click());
picker.addEventListener("change", () => {
  if (picker.files.length) take([...picker.files]);
  picker.value = "";
});

document.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // Office programs copy text together with a picture of it.
  if (!files.length || (types.includes("text/plain") && event.target.matches("input, textarea"))) return;
  event.preventDefault();
  take([...files]);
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
  take(
    dropped.filter((item) => !folders.includes(item)).map((item) => item.getAsFile()),
    folders.map((item) => `${item.getAsFile().name}：这是文件夹。请拖入里面的文件，或者用 kairos add。`),
  );
});
