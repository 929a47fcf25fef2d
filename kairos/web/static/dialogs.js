// Opening and closing dialogs, and enlarging a picture that has `data-enlarge`.

let pressed;

// A sheet is a step in the history, so that a phone's Back closes it and does not leave the tab.
export function openSheet(dialog) {
  if (dialog.open) return;
  history.pushState({ place: history.state?.place, sheet: dialog.id }, "");
  dialog.showModal();
}

// The step back closes it. Until then it stays modal, so that no tap can add a step in between.
export function dismiss(dialog) {
  if (history.state?.sheet !== dialog.id) return dialog.close();
  history.replaceState({ ...history.state, sheet: null }, "");
  history.back();
}

function enlarge(picture, { offsetX, offsetY }) {
  const viewer = document.getElementById("viewer");
  const large = Object.assign(new Image(), { src: picture.src, alt: picture.alt });
  large.classList.toggle("upright", picture.naturalHeight > picture.naturalWidth);
  viewer.querySelector("div").replaceChildren(large);
  openSheet(viewer);
  // The spot that was tapped comes to the middle.
  const [x, y] = [offsetX / picture.width, offsetY / picture.height];
  large.onload = () => viewer.scrollTo(x * large.width - innerWidth / 2, y * large.height - innerHeight / 2);
}

document.addEventListener("pointerdown", ({ target }) => (pressed = target));
document.addEventListener("click", (event) => {
  const { target } = event;
  // Selecting text and letting go elsewhere also makes a click on the dialog, as its backdrop does.
  const isOnBackdrop = target.matches("dialog") && target === pressed;
  if (isOnBackdrop || target.closest("[data-close]")) dismiss(target.closest("dialog"));
  else if (target.matches("[data-enlarge]")) enlarge(target, event);
});
// Escape closes a dialog by itself. `close` does not bubble.
document.addEventListener("close", ({ target }) => target.open || dismiss(target), true);
addEventListener("popstate", () => document.querySelectorAll("dialog:not(#detail)").forEach((each) => each.close()));
