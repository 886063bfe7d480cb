// A draft is a scenario's keys as plain data. It is never changed in place.
import { shorten } from "./dom.js";

const EDITED = ", then edited";

export const nameOf = ({ title, question }) => shorten(title || question, 50) || "New scenario";

export function isDraft(draft) {
  const isText = (value) => typeof value === "string";
  const isReply = (entry) => isText(entry) || (isText(entry?.default) && Array.isArray(entry.rules) && entry.rules.every((rule) => isText(rule?.reply)));
  return [draft?.question, draft?.title ?? "", draft?.tools ?? ""].every(isText) && Array.isArray(draft.replies) && draft.replies.every(isReply);
}

/** Replies that someone has changed must not pass for a real model's own. */
export function asEdited(draft) {
  const credit = draft.recorded_from;
  return !credit || credit.endsWith(EDITED) ? draft : { ...draft, recorded_from: credit + EDITED };
}

/** The value at a dotted key, such as "policy.window". */
export const valueAt = (draft, key) => key.split(".").reduce((table, name) => table?.[name], draft);

/** A copy with that key set, or removed if the value is undefined. */
export function withValue(table, key, value) {
  const [name, ...rest] = key.split(".");
  const inner = rest.length ? withValue(table?.[name] ?? {}, rest.join("."), value) : value;
  const copy = Array.isArray(table) ? [...table] : { ...table };
  if (inner === undefined) delete copy[name];
  else copy[name] = inner;
  return copy;
}
