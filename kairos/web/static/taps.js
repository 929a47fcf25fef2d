// A tap often moves another control under the finger, and the second half of a double tap is not meant for that.

const [PIXELS, DOUBLE_TAP, AFTER_A_CHANGE] = [24, 500, 800];
const controlOf = (target) => target.closest("label, button, a, summary");
let last;

export const wasTappedLow = () => last?.clientY > innerHeight / 2;

// The rows move only when the answer comes. Until shortly after that, the spot takes no tap at all.
export async function holdTap(change) {
  const tap = Object.assign(last ?? {}, { control: null, until: Infinity });
  await change.finally(() => (tap.until = Date.now() + AFTER_A_CHANGE));
}

function guard(event) {
  if (!event.detail) return; // It came from the keyboard or a script.
  const { clientX, clientY, target } = event;
  const control = controlOf(target);
  const isSecond = Date.now() < last?.until && Math.hypot(clientX - last.clientX, clientY - last.clientY) <= PIXELS;
  if (isSecond && !(control && control === last.control)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else last = { clientX, clientY, control, until: control || target.matches("dialog, img") ? Date.now() + DOUBLE_TAP : 0 };
}

addEventListener("click", guard, true);
addEventListener("input", () => (last = undefined), true);
