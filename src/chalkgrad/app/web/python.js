// The way to the request handler: over HTTP to the local server, or by message to a worker.

import { settings } from "./parts.js";

async function server(body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  let response;
  try {
    // A small request is kept alive, so that a closing tab's last word arrives.
    response = await fetch("ask", { ...options, keepalive: body.length < 100 });
    if (response.ok) return await response.json();
  } catch {
    return { error: "The server has stopped. Save your problem, and run chalkgrad play again." };
  }
  if (response.status < 500) return { error: await response.text() };
  return { error: "chalkgrad has a fault here. The terminal shows the details." };
}

function worker(places) {
  const thread = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  const waiting = [];
  const failed = { error: "Python could not start in this browser. Reload the page, or try another browser." };
  let broken = false;
  thread.onmessage = ({ data }) => waiting.shift()(JSON.parse(data));
  thread.onerror = () => {
    broken = true;
    for (const resolve of waiting.splice(0)) resolve(failed);
  };
  const absolute = (place) => new URL(place, document.baseURI).href;
  thread.postMessage({ pyodide: absolute(places.pyodide), packages: absolute(places.packages) });
  return (body) =>
    new Promise((resolve) => {
      if (broken) return resolve(failed);
      waiting.push(resolve);
      return thread.postMessage(body);
    });
}

const send = settings.worker ? worker(settings.worker) : server;
let last = Promise.resolve();

/** Asks without waiting for earlier requests. The reply has an `error` if something went wrong. */
export const askAtOnce = (request) => send(JSON.stringify(request));

/** Asks once every earlier request has its reply. */
export function ask(request) {
  last = last.then(() => askAtOnce(request));
  return last;
}
