// The one problem that the views share, with its history. Every change goes to Python, in order.

import { clearErrors, forgetError, showError } from "./errors.js";
import { byId } from "./parts.js";
import { ask } from "./python.js";

const TYPING_MS = 1200;
const UNDOS = 200;

/** `current()` is the view: { request(text), show(reply, source) }. `onDrawn` follows each redraw. */
export function createStore(current, onDrawn) {
  const past = [];
  const future = [];
  const queue = [];
  let text = null;
  let working = null;
  let latest = { source: null, time: 0 };
  let typed = null;

  /**
   * Each keystroke in a box edits the problem as it was before the first of them. So the "1" on the
   * way to "12" neurons loses no weights, and a box that is empty for a moment loses no comment.
   */
  function startOf({ edit, source, text: given = text }) {
    const box = edit && source?.matches("input:not([type]), textarea") && JSON.stringify({ ...edit, value: null });
    if (!box || box !== typed?.box) typed = { box, before: given };
    return typed.before;
  }

  function remember(next, { source, travel }) {
    if (text !== null && next !== text && !travel) {
      const typing = source?.matches("input, textarea") && source === latest.source;
      if (!(typing && performance.now() - latest.time < TYPING_MS)) past.push(text);
      past.splice(0, past.length - UNDOS);
      future.length = 0;
      latest = { source, time: performance.now() };
    }
    text = next;
  }

  async function send(change, view) {
    const [from, to] = change.travel ?? [];
    if (from?.length === 0) return null;
    const problem = startOf(from ? { text: from.at(-1) } : change);
    const reply = await ask({ problem, edit: change.edit, ...view.request(problem, change) });
    if (reply.error) return reply;
    if (from) {
      to.push(text);
      from.pop();
      latest.source = null;
    }
    remember(reply.problem, change);
    return reply;
  }

  async function work() {
    let good = null;
    let error = null;
    byId("busy").hidden = false;
    while (queue.length) {
      const [change, view] = [queue.shift(), current()];
      const reply = await send(change, view);
      error = reply?.error ? { message: (change.origin ?? "") + reply.error, source: change.source } : null;
      if (reply && !error) good = { view, reply, source: change.source };
    }
    working = null;
    byId("busy").hidden = true;
    clearErrors();
    good?.view.show(good.reply, error?.source ?? good.source);
    if (error) showError(error.message, error.source);
    onDrawn();
    return !error;
  }

  /**
   * `asked` has an `edit`, a whole `text`, or neither to draw again; `source` is the control that made it.
   * Resolves to whether it was accepted. Of keystrokes that wait, only the last is sent.
   */
  function change(asked = {}) {
    forgetError();
    if (asked.source?.matches("input, textarea") && queue.at(-1)?.source === asked.source) queue.pop();
    queue.push(asked);
    working ??= work();
    return working;
  }

  return {
    change,
    text: () => text,
    busy: () => Boolean(working),
    undo: () => change({ travel: [past, future] }),
    redo: () => change({ travel: [future, past] }),
    canUndo: () => past.length > 0,
    canRedo: () => future.length > 0,
  };
}
