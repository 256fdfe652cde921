// The list of a chosen weight's paths to the loss. Python has worked all of it out.

import { element } from "./dom.js";

/** `onPath` gets the factors along the path that is pointed at, and its sample; or those along all. */
export function listPaths(panel, weight, factors, onPath) {
  const along = (path) => path.factors.map((k) => factors[k]);
  const showAll = () => onPath(weight.paths.flatMap(along));

  function listed(path) {
    const parts = path.factors.map((k) => {
      const lines = [factors[k].symbol, factors[k].value].map((innerHTML) => element("span", { innerHTML }));
      return element("span", { className: "factor" }, ...lines);
    });
    const product = element("span", { className: "product gradient", innerHTML: path.product });
    const item = element("li", { tabIndex: 0 }, ...parts, product);
    item.onpointerenter = item.onfocus = () => onPath(along(path), path.sample);
    item.onpointerleave = item.onblur = showAll;
    return item;
  }

  panel.querySelector("h3").innerHTML = `From ${weight.symbol} to the loss`;
  panel.querySelector("p").textContent = weight.note;
  panel.querySelector("ol").replaceChildren(...weight.paths.map(listed));
  panel.querySelector(".total").innerHTML = weight.total;
  showAll();
}
