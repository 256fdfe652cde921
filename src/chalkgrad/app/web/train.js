// Train. Python trains only while it is asked for frames, so a closed or hidden tab trains nothing.

import { form } from "./controls.js";
import { clearErrors, showError } from "./errors.js";
import { editNumber } from "./number.js";
import { byId, say, switcher, toast } from "./parts.js";
import { ask, askAtOnce } from "./python.js";
import { scene } from "./scene.js";

/** Each speed's name, and its updates a second, from the updates in an epoch. */
const SPEEDS = [
  ["1 update a second", () => 1],
  ["10 updates a second", () => 10],
  ["2 epochs a second", (epoch) => 2 * epoch],
  ["30 epochs a second", (epoch) => 30 * epoch],
  ["300 epochs a second", (epoch) => 300 * epoch],
  ["Flat out", () => Infinity],
];
const USUAL_SPEED = 3;
const DIAGNOSIS_MS = 1000;

const nextFrame = () => new Promise(requestAnimationFrame);

export function trainView(app) {
  const root = byId("train");
  const failure = root.querySelector(".failure");
  const view = scene(editWeight);
  let run = null;
  let perEpoch = 1;
  let trained = null;
  let handedOver = null;
  let playing = null;
  let wanted = null;

  // A step that was opened as a lesson leaves the run as it is, so edits are to the run's problem.
  const change = (asked) => app.change({ ...asked, text: app.text() === handedOver && !app.busy() ? trained : undefined });
  const drawForm = form(root.querySelector(".form"), change, { live: false });
  const drawShape = form(root.querySelector(".shape"), change, { live: false });
  const drawColumns = form(root.querySelector(".columns"), change, { live: false });

  async function look({ box, ...request }) {
    const asked = run;
    const reply = await ask({ action: "frame", run, ...request });
    if (asked !== run || app.busy()) return null;
    if (reply.error || reply.trouble) pause();
    if (box) clearErrors();
    if (box && reply.error) showError(reply.error, box);
    else say(failure, reply.error ?? reply.trouble);
    return reply.error ? null : reply;
  }

  /** Of requests that wait, as when the time slider is dragged, only the last is sent. */
  async function lookSoon(request) {
    const idle = !wanted;
    pause();
    wanted = request;
    while (idle && wanted) {
      const sent = wanted;
      const frame = await look(sent);
      if (sent === wanted) wanted = null;
      if (frame) view.show(frame, { keepTime: "seek" in sent });
    }
  }

  async function step(steps) {
    pause();
    const frame = await look({ steps });
    if (frame) view.show(frame);
  }

  async function play() {
    const mine = (playing = {});
    byId("play").textContent = "Pause";
    let [owed, before, diagnosed, frame] = [1, performance.now(), 0, null];
    while (playing === mine) {
      const now = performance.now();
      const rate = SPEEDS[byId("speed").value][1](perEpoch);
      owed = rate === Infinity ? 1 : owed + (rate * Math.min(now - before, 100)) / 1000;
      before = now;
      const steps = Math.floor(owed);
      const due = steps && run && !app.busy();
      const again = now - diagnosed > DIAGNOSIS_MS;
      if (due && again) diagnosed = now;
      owed -= steps;
      // Python works on the next frame while this one is drawn.
      const coming = due ? look({ steps: rate === Infinity ? null : steps, playing: true, diagnosed: again }) : null;
      if (frame && !app.busy()) view.show(frame);
      [frame] = await Promise.all([coming, nextFrame()]);
      if (frame?.run !== run) frame = null;
    }
    if (frame) view.show(frame);
  }

  function pause() {
    playing = null;
    byId("play").textContent = "Play";
  }

  function editWeight({ layer, source = null, n }, label, value, place) {
    pause();
    // The box has four digits. Going back to them, as Escape does, brings back all the others.
    const shown = String(Number(value.toPrecision(4)));
    const set = (typed, box) => lookSoon({ box, weight: { layer, source, neuron: n, value: typed === shown ? String(value) : typed } });
    editNumber(place, label, shown, set);
  }

  function show(reply, typing) {
    drawForm(reply.form, typing);
    drawShape(reply.network, typing);
    drawColumns(reply.columns, typing);
    byId("invitation").hidden = reply.hasData;
    say(failure, reply.failure);
    root.hidden = false;
    root.classList.toggle("idle", !reply.run);
    ({ run = null, perEpoch } = reply);
    trained = reply.problem;
    handedOver = null;
    if (run) view.start(reply);
    else pause();
  }

  async function workOut() {
    pause();
    const reply = await ask({ action: "snapshot", run, text: trained });
    if (reply.error) return toast(reply.error);
    const opened = await app.go("work", { text: reply.problem });
    handedOver = opened ? reply.problem : null;
    return opened || app.go("train");
  }

  byId("speed").append(...SPEEDS.map(([name], k) => new Option(name, k, false, k === USUAL_SPEED)));
  byId("play").onclick = () => (playing ? pause() : play());
  byId("one-update").onclick = () => step(1);
  byId("one-epoch").onclick = () => step(perEpoch);
  byId("reset").onclick = () => {
    pause();
    change({ restart: true });
  };
  byId("time").oninput = ({ target }) => lookSoon({ seek: Number(target.value) });
  byId("work-out").onclick = workOut;
  byId("invitation").lastChild.onclick = () => change({ edit: { op: "data_set", value: "circle" } });
  switcher(root, "edges", view.showOnEdges);
  addEventListener("pagehide", () => run && askAtOnce({ action: "close", run }));

  return {
    root,
    show,
    leave: pause,
    request(text, { edit, restart = false }) {
      const resumed = text === handedOver && !edit;
      return { action: "train", run, restart, problem: resumed ? trained : text };
    },
  };
}
