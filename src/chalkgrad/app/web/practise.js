// Practise: a fresh exercise, one quantity at a time, with hints before the answer.

import { answersIn, assist, boxesFor, showDrawing, showMark } from "./answers.js";
import { byId, element, say } from "./parts.js";
import { ask } from "./python.js";

const freshSeed = () => 1 + Math.floor(Math.random() * 999_999);

export function practiseView(app) {
  const root = byId("practise");
  const part = (selector) => root.querySelector(selector);
  let seed = freshSeed();
  let now = null;
  let hints = 0;
  let slipped = false;
  /** For each finished question: "alone", "helped" or "shown". */
  let record = [];

  function showProgress() {
    const marks = Array.from({ length: now.count }, (_, k) => element("i", { className: record[k] ?? (k === now.place ? "now" : "") }));
    part(".progress").replaceChildren(...marks);
  }

  function offer({ open }) {
    byId("try").hidden = byId("hint").hidden = !open;
    byId("onward").hidden = open || !now.question;
    byId("fresh").classList.toggle("primary", !now.question);
    byId("hint").textContent = hints === now.hints?.length ? "Show the answer" : hints ? "Another hint" : "Hint";
  }

  function ending() {
    const alone = record.filter((how) => how === "alone").length;
    const words = `You got ${alone} of ${now.count} at the first try, with no hint.`;
    part(".asked").replaceChildren(element("h2", {}, "Finished"), element("p", {}, words));
  }

  function show(reply) {
    say(part(".failure"), reply.failure);
    part(".halves").hidden = Boolean(reply.failure);
    if (reply.failure) return;
    if (now && ["problem", "seed", "place"].every((key) => now[key] === reply[key])) return;
    [now, hints, slipped] = [reply, 0, false];
    record = record.slice(0, now.place);
    const pieces = { ".givens > div": now.givens, ".found > div": now.found, ".asked": now.asked, ".said": "", ".hints": "" };
    for (const [selector, html] of Object.entries(pieces)) part(selector).innerHTML = html;
    showDrawing(part(".drawing"), now.drawing);
    part(".found").hidden = !now.found;
    part(".answers").replaceChildren(...(now.question ? [boxesFor(now.question)] : []));
    if (!now.question) ending();
    showProgress();
    offer({ open: Boolean(now.question) });
    if (now.place) (part(".answers input") ?? byId("fresh")).focus();
  }

  function finish(how) {
    record[now.place] = how;
    part(".hints").innerHTML = now.answer;
    for (const box of root.querySelectorAll(".answers input")) box.readOnly = true;
    showProgress();
    offer({ open: false });
    byId("onward").focus();
  }

  part("form").onsubmit = async (event) => {
    event.preventDefault();
    const asked = now;
    const reply = await ask({ action: "attempt", problem: now.problem, seed, place: now.place, filled: answersIn(root) });
    if (asked !== now || record[now.place]) return;
    part(".said").innerHTML = reply.said ?? "";
    if (reply.error) return say(part(".said").appendChild(element("p", { className: "wrong" })), reply.error);
    showMark(part("[data-name]"), reply.mark);
    slipped ||= reply.mark.verdict === "wrong";
    if (reply.ok) finish(hints || slipped ? "helped" : "alone");
  };
  byId("hint").onclick = () => {
    if (hints === now.hints.length) {
      part(".said").innerHTML = "";
      return finish("shown");
    }
    part(".hints").insertAdjacentHTML("beforeend", now.hints[hints++]);
    return offer({ open: true });
  };
  byId("onward").onclick = () => app.change({ onward: true });
  byId("fresh").onclick = () => {
    seed = freshSeed();
    app.change();
  };
  assist(part(".answers"));

  return {
    root,
    show,
    request(text, { onward }) {
      const same = now?.problem === text && now.seed === seed;
      return { action: "practise", seed, place: same ? now.place + (onward ? 1 : 0) : 0 };
    },
    place: () => ({ exercise: seed }),
    arrive({ exercise }) {
      seed = /^\d{1,9}$/.test(exercise) ? Number(exercise) : seed;
    },
  };
}
