// What Check my work and Practise share: boxes in the shape of a quantity, and their verdicts.

import { matrix } from "./controls.js";
import { all, element } from "./parts.js";

/** Empty boxes for a quantity. `typed` maps a box's key to what was in it before. */
export function boxesFor({ name, symbol, shape: [rows, columns] }, typed = new Map()) {
  const places = Array.from({ length: rows }, () => Array.from({ length: columns }));
  const field = matrix(symbol, name, places, (_, i, j) => {
    const box = element("input", { value: typed.get(`${name} ${i},${j}`) ?? "" });
    box.dataset.place = `${i},${j}`;
    return box;
  });
  field.dataset.name = name;
  field.append(element("span", { className: "mark" }));
  return field;
}

const filled = (field) => all(field, "input").filter(({ value }) => value.trim());

/** Each filled box in `root`, as [name, row, column, text]. */
export const answersIn = (root) =>
  all(root, "[data-name]").flatMap((field) =>
    filled(field).map(({ dataset, value }) => [field.dataset.name, ...dataset.place.split(",").map(Number), value]));

export const keyed = (answers) => new Map(answers.map(([name, i, j, text]) => [`${name} ${i},${j}`, text]));

/** `mark` is { verdict, label, wrong }, where `wrong` lists places; with none, the marks go. */
export function showMark(field, mark) {
  field.dataset.verdict = mark?.verdict ?? "";
  field.querySelector(".mark").textContent = mark?.label ?? "";
  for (const box of all(field, "input")) box.classList.toggle("faulty", Boolean(mark?.wrong.includes(box.dataset.place)));
}

/** Enter goes on to the next empty box of a quantity, and typing takes an old verdict away. */
export function assist(root) {
  root.addEventListener("input", ({ target }) => showMark(target.closest("[data-name]"), null));
  root.addEventListener("keydown", (event) => {
    const boxes = event.key === "Enter" ? all(event.target.closest(".grid") ?? element("i"), "input") : [];
    const next = boxes.slice(boxes.indexOf(event.target) + 1).find(({ value }) => !value);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}
