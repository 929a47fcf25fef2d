// The two forms that try something before they save it. Their answer stays beside them, to be read at leisure.

import { refresh } from "./lists.js";
import { keepDoing } from "./refreshing.js";
import { post } from "./requests.js";

const model = document.getElementById("model");
const { provider, base_url: address, api_key: key, name, vision } = model.elements;
const preset = () => provider.selectedOptions[0].dataset;
const chosenAddress = () => address.value.trim().replace(/\/+$/, "") || preset().address;
let addressOfKey = model.dataset.hasKey ? chosenAddress() : null;

function showHints() {
  address.placeholder = preset().address || "https://…/v1";
  if (addressOfKey === null) key.placeholder = preset().needsKey ? "从服务商的控制台复制" : "不需要就留空";
  else key.placeholder = chosenAddress() === addressOfKey ? "已保存，不改就留空" : "地址变了，请重新填";
}

// A key that was typed for one provider must not go to the next.
function fillFromPreset() {
  [address.value, key.value, name.value] = ["", "", preset().chat];
  if (vision) vision.value = preset().vision;
}

function tryOnSubmit(form, afterSaving) {
  const [button, output] = [form.querySelector("button"), form.querySelector("output")];
  const label = button.textContent;
  const tell = (text, failed) => {
    output.textContent = text;
    output.classList.toggle("failed", failed);
    output.scrollIntoView({ block: "center" });
  };
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.stopPropagation();
    if (form.ariaBusy) return;
    const body = new URLSearchParams(new FormData(form));
    [form.ariaBusy, button.textContent, output.textContent] = ["true", button.dataset.busy, ""];
    try {
      tell((await post(form.getAttribute("action"), body)).receipt, false);
      afterSaving(form);
      document.dispatchEvent(new CustomEvent("changed", { detail: { form } }));
    } catch (error) {
      tell(error.message, true);
    }
    [form.ariaBusy, button.textContent] = [null, label];
  });
}

tryOnSubmit(model, () => {
  addressOfKey = key.value || chosenAddress() === addressOfKey ? chosenAddress() : null;
  key.value = "";
  showHints();
});
tryOnSubmit(document.getElementById("push"), (form) => (form.elements.url.value = ""));

document.addEventListener("changed", ({ detail }) => {
  if (detail.address !== "/settings/model/remove") return;
  [addressOfKey, model.querySelector("output").textContent] = [null, ""];
  showHints();
});
provider.addEventListener("input", fillFromPreset);
model.addEventListener("input", showHints);
if (!name.value) fillFromPreset();
showHints();
keepDoing(() => document.querySelector("[data-under-way]") && refresh(), 700);
