// The one error that is on show.

import { all, element, sentence, toast } from "./parts.js";

const PATIENCE_MS = 400;

let errorTimer = 0;

export function clearErrors() {
  clearTimeout(errorTimer);
  for (const old of all(document, ".error")) old.remove();
  for (const field of all(document, "[aria-invalid]")) field.ariaInvalid = null;
}

/** Beside its field, and after a pause, since "-" is on the way to "-1". */
export function showError(message, field) {
  const place = field?.closest(".field");
  if (!place?.checkVisibility()) return toast(message);
  const show = () => {
    field.ariaInvalid = true;
    place.append(element("p", { className: "error", role: "alert" }, sentence(message)));
  };
  errorTimer = setTimeout(show, field.matches("input, textarea") ? PATIENCE_MS : 0);
  return undefined;
}

/** An error that has not appeared yet is out of date. */
export const forgetError = () => clearTimeout(errorTimer);
