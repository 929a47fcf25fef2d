// A link with `download` is fetched first: it cannot carry the token, and its failure would not be shown.

import { ask } from "./requests.js";
import { complain, hideToast, tell } from "./toast.js";

async function download(address) {
  tell("正在准备文件…", { lasting: true });
  const response = await ask(address);
  const [, name] = response.headers.get("Content-Disposition").match(/filename\*?=(?:utf-8''|")([^"]*)/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  const remarks = decodeURIComponent(response.headers.get("X-Kairos-Remarks") ?? "");
  if (remarks) tell(remarks, { failed: true });
  else hideToast();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  download(link.href).catch(complain);
});
