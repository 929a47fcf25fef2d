// Ticking cards, and choosing where to move them.

const [grid, bar, mover] = ["grid", "selection", "mover"].map((id) => document.getElementById(id));
const boxes = () => [...grid.querySelectorAll(".tick input")];
let anchor;

export function showSelection() {
  const ids = boxes().filter((box) => box.checked).map((box) => box.closest(".card").dataset.id);
  bar.hidden = !ids.length;
  bar.elements.ids.value = ids.join(" ");
  bar.querySelector("output").defaultValue = `已选 ${ids.length} 项`;
  grid.classList.toggle("selecting", ids.length > 0);
}

function tick(chosen, checked) {
  for (const box of chosen) box.checked = checked;
  showSelection();
}

grid.addEventListener("click", (event) => {
  const box = event.target.closest(".card")?.querySelector("input");
  if (!box || event.target.matches(".tick")) return;
  if (event.target !== box) {
    if (bar.hidden) return;
    event.preventDefault();
    box.checked = !box.checked;
  }
  const all = boxes();
  const ends = [all.indexOf(box), all.indexOf(event.shiftKey && anchor?.isConnected ? anchor : box)];
  anchor = box;
  tick(all.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
});

bar.addEventListener("reset", () => tick(boxes(), false));
document.getElementById("everything").addEventListener("click", () => tick(boxes(), true));
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !document.querySelector("dialog[open]")) bar.reset();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-move]");
  if (button) {
    mover.querySelector("[name=ids]").value = button.form.elements.ids.value;
    mover.showModal();
  }
  if (target === mover || target.closest("#mover [data-close]")) mover.close();
});
document.addEventListener("changed", ({ detail }) => {
  if (!mover.contains(detail?.form ?? null)) return;
  mover.close();
  bar.reset();
});
