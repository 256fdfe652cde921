// Check my work: boxes or notes in, and verdicts out.

import { answersIn, assist, boxesFor, showDrawing, showMark } from "./answers.js";
import { all, byId, element, say, switcher } from "./parts.js";
import { ask } from "./python.js";

export function checkView(app) {
  const root = byId("check");
  const part = (selector) => root.querySelector(selector);
  const [answers, verdict] = [part(".answers"), part(".verdict")];
  let way = "boxes";
  let shown = null;

  function showOutcome({ summary = "", verdict: overall = "", feedback = "", drawing, marks = {} } = {}) {
    verdict.hidden = !summary;
    verdict.innerHTML = summary;
    verdict.dataset.verdict = overall;
    part(".feedback").innerHTML = feedback;
    showDrawing(part(".drawing"), drawing || shown.drawing);
    for (const field of all(answers, "[data-name]")) showMark(field, way === "boxes" ? marks[field.dataset.name] : null);
  }

  function show(reply) {
    say(part(".failure"), reply.failure);
    part(".halves").hidden = Boolean(reply.failure);
    if (reply.failure || reply.problem === shown?.problem) return;
    shown = reply;
    const typed = answersIn(answers);
    const groups = reply.phases.map(({ phase, title, quantities }) => {
      const group = element("div", {}, element("h3", {}, title), ...quantities.map((q) => boxesFor(q, typed)));
      group.dataset.phase = phase;
      return group;
    });
    answers.replaceChildren(...groups);
    part(".givens > div").innerHTML = reply.givens;
    say(part(".omitted"), reply.omitted.length && `Too large for boxes: ${reply.omitted.join(", ")}. Paste these as notes.`);
    byId("notes").placeholder = reply.template;
    showOutcome();
  }

  part("form").onsubmit = async (event) => {
    event.preventDefault();
    const work = way === "boxes" ? { filled: answersIn(answers) } : { notes: byId("notes").value };
    const reply = await ask({ action: "judge", problem: app.text(), hint: byId("only-hint").checked, ...work });
    showOutcome(reply.error ? {} : reply);
    if (reply.error) {
      say(verdict.appendChild(element("p")), reply.error);
      verdict.hidden = false;
    }
    const beside = getComputedStyle(part(".outcome")).display !== "contents";
    if (beside) part(".outcome").scrollTop = 0;
    else verdict.scrollIntoView();
  };
  part("form").onreset = (event) => {
    event.preventDefault();
    for (const box of way === "boxes" ? all(answers, "input") : [byId("notes")]) box.value = "";
    showOutcome();
  };
  assist(answers);
  switcher(root, "answering", (picked) => {
    way = picked;
    part(".boxes").hidden = way !== "boxes";
    part(".notes").hidden = way !== "notes";
  });

  return { root, show, request: () => ({ action: "check" }) };
}
