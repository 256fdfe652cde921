// What app.py measures, inside the page.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/** Milliseconds from each keystroke in a weight's box until the new lesson has been painted. */
export async function edits(count) {
  const times = [];
  const box = document.querySelector('[aria-label="W1[1,1]"]');
  for (let k = 0; k < count; k++) {
    await pause(300);
    const redrawn = Promise.withResolvers();
    new MutationObserver(redrawn.resolve).observe(document.getElementById("lesson"), { childList: true });
    const began = performance.now();
    box.value = `0.${31 + k}`;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    await redrawn.promise;
    await painted();
    times.push(performance.now() - began);
  }
  return times;
}

/** Frames drawn and epochs trained a second, from the press of Play, compiling included. */
export async function flatOut(seconds) {
  const epoch = document.getElementById("epoch");
  let frames = 0;
  new MutationObserver(() => frames++).observe(epoch, { childList: true });
  const began = performance.now();
  document.getElementById("play").click();
  await pause(1000 * seconds);
  const taken = (performance.now() - began) / 1000;
  return [frames / taken, Number(epoch.textContent.replaceAll(",", "")) / taken];
}
