// The lesson as a page of its own, whose address names the step: #step-dL/dW1&style=scalar

import { mount } from "./lesson.js";
import { unpack } from "./packing.js";

function fromAddress() {
  const asked = new URLSearchParams(location.hash.replace(/^#step-/, "step="));
  return {
    step: asked.get("step"),
    style: asked.get("style"),
    sample: asked.get("sample"),
    weight: asked.get("weight"),
    all: asked.has("all"),
  };
}

function toAddress({ step, style, sample, weight, all: everything }) {
  const parts = [`#step-${step}`, style && `style=${style}`, sample && `sample=${sample}`];
  parts.push(weight && `weight=${weight}`, everything && "all");
  history.replaceState(null, "", encodeURI(parts.filter(Boolean).join("&")));
}

const packed = document.querySelector("script[data-packed]");
if (packed) await unpack(packed);

const inNotebook = location.protocol === "about:";
document.documentElement.classList.toggle("in-notebook", inNotebook);
const mounted = mount(document.querySelector("main"), fromAddress(), {
  keys: document,
  onChange: inNotebook ? undefined : toAddress,
});
if (mounted.state().all) document.querySelector(".current").scrollIntoView({ block: "center" });
addEventListener("hashchange", () => mounted.show(fromAddress()));
