// Keeps the notebook's frame as tall as the page inside it.

const frame = window.frameElement;
if (frame) {
  new ResizeObserver(() => {
    frame.style.height = `${Math.ceil(document.body.getBoundingClientRect().height) + 1}px`;
  }).observe(document.body);
}
