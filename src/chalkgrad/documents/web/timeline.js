// The bar of phases, with a tick for each step. Of several updates it shows the current one.

import { all, element } from "./dom.js";

const MOST_GAPS = 24;

export function timeline(nav, sections, go) {
  let update = null;
  let ticks = [];

  function phase(section) {
    const steps = all(section, ".step");
    const marks = steps.map((step) => {
      const tick = element("button", { type: "button", tabIndex: -1, onclick: () => go(step) });
      tick.title = tick.ariaLabel = step.ariaLabel;
      ticks.push([tick, step]);
      return tick;
    });
    const name = element("button", { type: "button", onclick: () => go(steps[0]) }, section.dataset.label);
    const bar = element("div", { className: steps.length > MOST_GAPS ? "ticks dense" : "ticks" }, ...marks);
    const group = element("div", {}, name, bar);
    group.dataset.phase = section.dataset.phase;
    group.style.flexGrow = Math.min(steps.length, MOST_GAPS);
    return group;
  }

  return (current) => {
    const { update: now } = current.closest("section").dataset;
    if (now !== update) {
      update = now;
      ticks = [];
      const shown = sections.filter(({ dataset }) => !("repeats" in dataset) || dataset.update === now);
      nav.replaceChildren(...shown.map(phase));
    }
    let done = true;
    for (const [tick, step] of ticks) {
      tick.classList.toggle("done", done);
      tick.ariaCurrent = step === current ? "step" : null;
      done &&= step !== current;
    }
  };
}
