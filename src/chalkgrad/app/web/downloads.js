// The list of documents and figures, with a button for each format.

import { byId, bytesOf, element, saveFile, sentence, settings, toast } from "./parts.js";
import { askAtOnce } from "./python.js";

/** `options()` says how the lesson is being shown. */
export function offerDownloads(app, options) {
  const menu = byId("downloads");

  async function make(what, suffix) {
    menu.hidePopover();
    toast("Making the file…");
    const reply = await askAtOnce({ action: "download", problem: app.text(), what, suffix, ...options() });
    toast(reply.error);
    if (!reply.error) saveFile(`${app.fileName()}-${reply.name}`, bytesOf(reply.content));
  }

  function listed({ name, description, formats }) {
    const buttons = formats.map(([suffix, pure]) => {
      const format = suffix.slice(1).toUpperCase();
      const properties = { type: "button", ariaLabel: `${name} as ${format}`, disabled: Boolean(settings.worker) && !pure };
      return element("button", { ...properties, onclick: () => make(name, suffix) }, format);
    });
    const title = element("b", {}, name[0].toUpperCase() + name.slice(1).replaceAll("-", " "));
    const words = element("span", {}, title, element("span", { className: "muted" }, sentence(description)));
    return element("li", {}, words, element("span", { className: "actions" }, ...buttons));
  }

  menu.querySelector(".note").hidden = !settings.worker;
  menu.querySelector("ul").append(...settings.downloads.map(listed));
}
