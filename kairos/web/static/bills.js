// The period, the ticks that make a claim, and the chart.

import "./lists.js";

const CURRENT_CLAIM = -1;
const boxes = (which = "") => [...document.querySelectorAll(`.tick input${which}`)];

function countTicks() {
  const ticked = boxes(":checked");
  document.getElementById("ticked-bills").value = ticked.map((box) => box.value).join(" ");
  document.getElementById("tick-all").textContent = ticked.length ? `已选 ${ticked.length} 张，清空` : "全选";
}

function tick(chosen) {
  for (const box of boxes()) box.checked = chosen.includes(box);
  countTicks();
}

document.addEventListener("change", countTicks);
document.addEventListener("refreshed", countTicks);
document.addEventListener("click", ({ target }) => {
  if (target.id === "tick-all") tick(boxes(":checked").length ? [] : boxes("[data-suggested]"));
});
document.addEventListener("changed", ({ detail }) => {
  // The claim opens, since 打包下载 packs what is in view.
  if (detail?.form?.id === "ticked") location.search = new URLSearchParams({ claim: CURRENT_CLAIM });
});
document.getElementById("period").addEventListener("submit", (event) => {
  event.preventDefault();
  event.stopPropagation(); // It changes nothing, so `forms.js` must not post it.
  location.search = new URLSearchParams(new FormData(event.target));
});

// The chart is scaled to the months in view. One large month that is scrolled away would flatten the rest.
function drawBars() {
  const chart = document.querySelector(".months");
  if (!chart) return;
  const edges = chart.getBoundingClientRect();
  const bars = [...chart.querySelectorAll("svg")];
  const inView = bars.filter((bar) => {
    const { left, right } = bar.getBoundingClientRect();
    return right > edges.left && left < edges.right;
  });
  const tallest = Math.max(1, ...inView.map((bar) => bar.dataset.yuan));
  for (const bar of bars) {
    const share = Math.min(1, Math.max(0, bar.dataset.yuan / tallest));
    bar.firstElementChild.setAttribute("y", `${99 - 99 * share}%`);
  }
}

document.addEventListener("scroll", ({ target }) => target.matches?.(".months") && drawBars(), true);
document.addEventListener("refreshed", drawBars);
addEventListener("resize", drawBars);
drawBars();
