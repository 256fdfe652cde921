// The keyboard's way through the network: one tab stop, which the arrow keys move.

import { element } from "./parts.js";

const ACROSS = { ArrowLeft: -1, ArrowRight: 1 };
const DOWN = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };
const FIRST = { layer: 0, n: 0 };

const within = (k, count) => Math.max(0, Math.min(k, count - 1));

/**
 * The part that a key leads to. `counts` has the neurons that are drawn of each layer.
 * An edge keeps the neuron that it was entered from, and up and down move its `free` end.
 */
function moved(part, key, counts) {
  const { layer, source, n, free = "n" } = part;
  if (key in DOWN) return { ...part, [free]: within(part[free] + DOWN[key], counts[free === "n" ? layer : layer - 1]) };
  const onward = ACROSS[key] > 0;
  if (source !== undefined) return onward ? { layer, n } : { layer: layer - 1, n: source };
  const count = counts[layer + ACROSS[key]];
  if (!count) return part;
  const level = within(n + Math.floor((count - counts[layer]) / 2), count);
  return onward ? { layer: layer + 1, source: n, n: level } : { layer, source: level, n, free: "source" };
}

/** A button in `holder` that lies over one part. `onFocus` follows each move, and leaving. */
export function cursor(holder, { nameOf, boxOf, onFocus, onPress }) {
  let [part, counts, button] = [FIRST, [], null];

  function place() {
    const [left, top, width, height] = boxOf(part).map((size) => `${size}px`);
    Object.assign(button.style, { left, top, width, height });
    button.ariaLabel = nameOf(part);
  }

  // A screen reader speaks when the focus moves, so each part gets a new button.
  function renew() {
    const old = button;
    const onclick = () => onPress(part, button.getBoundingClientRect());
    button = element("button", { type: "button", className: part.source === undefined ? "" : "edge", onclick });
    button.setAttribute("aria-describedby", "pointed");
    holder.append(button);
    return old;
  }

  holder.addEventListener("focusin", () => onFocus(part));
  holder.addEventListener("focusout", () => onFocus(null));
  holder.addEventListener("keydown", (event) => {
    if (!(event.key in ACROSS || event.key in DOWN) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    part = moved(part, event.key, counts);
    const old = renew();
    place();
    button.focus();
    old.remove();
  });

  return {
    place,
    /** For another network. The cursor stays where it is if that has the same shape. */
    start({ sizes, drawn }) {
      const now = sizes.map((size) => Math.min(size, drawn));
      if (String(now) === String(counts)) return;
      [part, counts] = [FIRST, now];
      renew()?.remove();
    },
  };
}
