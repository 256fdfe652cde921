// Small helpers for the other modules.

export const all = (root, selector) => [...root.querySelectorAll(selector)];

/** A new element. Children that are strings stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fills a chooser from [value, text] pairs. One that offers no choice is hidden. */
export function offer(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value)));
  select.value = chosen;
  select.parentElement.hidden = choices.length < 2;
}

const TYPE_SIZES = [1, 0.92, 0.85, 0.78];

/** Sets `--fit` to the largest type size at which a panel need not scroll, if there is one. */
export function fit(panel) {
  const fits = TYPE_SIZES.some((size) => {
    panel.style.setProperty("--fit", size);
    return panel.scrollHeight <= panel.clientHeight + 1;
  });
  if (!fits) panel.style.setProperty("--fit", TYPE_SIZES[1]);
}

export const visible = (node) => !node.closest('[display="none"]') && node.getClientRects().length > 0;
