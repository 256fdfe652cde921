// The picture beside the current step: a copy of one of the page's figures, set to a moment.

import { all } from "./dom.js";

const UNDER_WAY_MS = 650;

export function board(holder) {
  let source = null;
  let timed = [];
  let timer = 0;

  function setMoment(moment) {
    for (const [node, ranges] of timed) {
      if (ranges.some(([from, to]) => from <= moment && moment <= to)) node.removeAttribute("display");
      else node.setAttribute("display", "none");
    }
  }

  /** With `flowing`, the step's edges light up first, and its results appear after a pause. */
  return (svg, moment, flowing) => {
    clearTimeout(timer);
    if (svg !== source) {
      source = svg;
      const copy = document.importNode(svg, true);
      copy.style.setProperty("--width", `${svg.getAttribute("width")}px`);
      if (copy.querySelector(".cg-number")) copy.setAttribute("role", "group");
      holder.replaceChildren(copy);
      const rangesOf = (node) => node.dataset.at.split(" ").map((range) => range.split("-").map(Number));
      timed = all(copy, "[data-at]").map((node) => [node, rangesOf(node)]);
    }
    const pause = flowing && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    setMoment(pause ? moment - 1 : moment);
    if (pause) timer = setTimeout(setMoment, UNDER_WAY_MS, moment);
  };
}
