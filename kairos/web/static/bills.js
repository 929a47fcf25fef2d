// The chart is scaled to the months in view. One large month that is scrolled away would flatten the rest.

import "./lists.js";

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
