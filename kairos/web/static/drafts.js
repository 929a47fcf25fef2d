// A half-typed new reminder, todo or memory line is still there after a visit to another tab, or a reload.

const fields = [...document.querySelectorAll("form.adding input:not([type=hidden])")];

// The parts of the memory share one address, and differ in a hidden field.
function keyOf({ form, name }) {
  const hidden = [...form.querySelectorAll("[type=hidden]")].map((each) => each.value);
  return ["draft", form.getAttribute("action"), ...hidden, name].join(" ");
}

for (const field of fields) {
  const draft = sessionStorage.getItem(keyOf(field));
  if (draft) [field.value, field.dataset.old] = [draft, field.defaultValue];
}

addEventListener("pagehide", () => {
  for (const field of fields) sessionStorage.setItem(keyOf(field), field.value);
});
