// The forms that try something before they save it. Their answer stays beside them, to be read at leisure.

import "./lists.js";
import { keepDoing, refresh } from "./refreshing.js";
import { post } from "./requests.js";
import { complain } from "./toast.js";

const [model, push, backup, zone, ownZone] = ["model", "push", "backup", "zone", "own-zone"].map((id) => document.getElementById(id));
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

function showFieldsOfService() {
  for (const set of push.querySelectorAll("fieldset")) set.disabled = set.dataset.service !== push.elements.service.value;
}

function offerBrowsersZone() {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  ownZone.textContent = `用这个浏览器的：${timeZone}`;
  ownZone.hidden = timeZone === zone.elements.zone.value;
  ownZone.onclick = () => {
    zone.elements.zone.value = timeZone;
    zone.requestSubmit();
  };
}

function tryOnSubmit(form, afterSaving = () => {}) {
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
      const { receipt, failed } = await post(form.getAttribute("action"), body);
      tell(receipt, failed);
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
tryOnSubmit(push, () => push.querySelectorAll("input").forEach((field) => (field.value = "")));
tryOnSubmit(backup);
tryOnSubmit(zone, offerBrowsersZone);

// It captures, so that a no stops the tap before forms.js sees it.
document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.stopPropagation();
}, true);
document.getElementById("cancel").onclick = () => post("/settings/model/cancel").catch(complain);
document.getElementById("zones").append(...Intl.supportedValuesOf("timeZone").map((name) => new Option(name)));
push.elements.service.addEventListener("input", showFieldsOfService);

document.addEventListener("changed", ({ detail }) => {
  if (!detail.address?.endsWith("/remove")) return;
  const form = document.getElementById(detail.address.split("/")[2]);
  form.querySelector("output").textContent = "";
  if (form === model) addressOfKey = null;
  showHints();
});
provider.addEventListener("input", fillFromPreset);
model.addEventListener("input", showHints);
if (!name.value) fillFromPreset();
showHints();
showFieldsOfService();
offerBrowsersZone();
keepDoing(() => document.querySelector("[data-under-way]") && refresh(), 700);
