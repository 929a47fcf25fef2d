// Closing any dialog, and enlarging a picture that has `data-enlarge`.

let pressed;

function enlarge(picture, { offsetX, offsetY }) {
  const viewer = document.getElementById("viewer");
  const large = Object.assign(new Image(), { src: picture.src, alt: picture.alt });
  large.classList.toggle("upright", picture.naturalHeight > picture.naturalWidth);
  viewer.querySelector("div").replaceChildren(large);
  viewer.showModal();
  // The spot that was tapped comes to the middle.
  const [x, y] = [offsetX / picture.width, offsetY / picture.height];
  large.onload = () => viewer.scrollTo(x * large.width - innerWidth / 2, y * large.height - innerHeight / 2);
}

document.addEventListener("pointerdown", ({ target }) => (pressed = target));
document.addEventListener("click", (event) => {
  const { target } = event;
  // Selecting text and letting go elsewhere also makes a click on the dialog, as its backdrop does.
  const isOnBackdrop = target.matches("dialog") && target === pressed;
  if (isOnBackdrop || target.closest("[data-close]")) target.closest("dialog").close();
  else if (target.matches("[data-enlarge]")) enlarge(target, event);
});
addEventListener("popstate", () => document.querySelectorAll("#viewer, #mover").forEach((each) => each.close()));
