// My work: everything that the visitor made, as pieces that all tabs share. Only they delete one.
// A piece is {kind, name, desk, time, revision, value}. `desk` is the place where it is edited.
import { uniqueId } from "../dom.js";
import { mergerOf } from "./merging.js";

const ROOT = "react-playground/2/";
const PREFIX = `${ROOT}piece/`;
// Where this site keeps its progress and its lessons' work.
let courseRoot = ROOT;
// No browser stores more, and writing it out only to be refused would hold up each key.
const MOST_CHARACTERS = 6_000_000;
const listeners = new Set();
// What the browser would not keep. It is listed and saved with the rest until there is room.
const unsaved = new Map();
const parsed = new Map();

/** In another page's frame, edits last until a reload, and the reader's own work is out of reach. */
export let isEmbedded = new URLSearchParams(location.search).get("embed")?.toLowerCase() === "true";
/** The same, for an editor in somebody else's app. */
export const keepInMemory = () => (isEmbedded = true);
const storage = (name) => (isEmbedded ? null : window[name]);

/** Sites on one origin share storage, and their packs may share an id. What they stored together is still read. */
export const keepCoursesApart = (site) => (courseRoot = `${ROOT}site ${site} `);
const rootOf = ({ kind, desk }) => (kind === "progress" || String(desk).startsWith("course/") ? courseRoot : ROOT);
const prefixes = () => [`${courseRoot}piece/`, PREFIX];
const idAt = (key) => prefixes().filter((prefix) => key.startsWith(prefix)).map((prefix) => key.slice(prefix.length))[0];

export const isFull = () => unsaved.size > 0 && !isEmbedded;
export const isKept = (id) => !unsaved.has(id);

/** `listener(id)` hears of a change in this tab or another; `id` is null if any may have changed. */
export function onPieceChange(listener, lifetime) {
  listeners.add(listener);
  lifetime?.addEventListener("abort", () => listeners.delete(listener));
}

export function get(id) {
  if (unsaved.has(id)) return unsaved.get(id);
  const text = attempt(() => prefixes().map((prefix) => storage("localStorage").getItem(prefix + id)).find(Boolean));
  if (!text) return undefined;
  if (parsed.get(id)?.text !== text) parsed.set(id, { text, piece: attempt(() => JSON.parse(text)) });
  const { piece } = parsed.get(id);
  return isPiece(piece) ? piece : undefined;
}

/** Every piece with its id, the latest first. */
export function all() {
  const stored = (attempt(() => Object.keys(storage("localStorage"))) ?? []).map(idAt).filter(Boolean);
  const ids = new Set([...stored, ...unsaved.keys()]);
  return [...ids].filter(get).map((id) => ({ ...get(id), id })).sort((one, other) => other.time - one.time);
}

/** Set some of a piece's keys. A new value is a new revision. */
export function put(id, keys) {
  const stamp = "value" in keys && { time: Date.now(), revision: uniqueId() };
  unsaved.set(id, { ...get(id), ...stamp, ...keys });
  keepUnsaved();
  tell(id);
}

export function remove(id) {
  unsaved.delete(id);
  for (const prefix of prefixes()) attempt(() => storage("localStorage").removeItem(prefix + id));
  keepUnsaved();
  tell(id);
}

export const isPiece = (piece) => typeof piece?.kind === "string" && piece.value?.constructor === Object;

/** Which piece lies on a desk: this tab's own choice, or else the latest that any tab made. */
export function loadChoice(desk) {
  const read = (name, root) => attempt(() => JSON.parse(storage(name).getItem(`${root}open/${desk}`)));
  const under = (root) => read("sessionStorage", root) ?? read("localStorage", root);
  return under(rootOf({ desk })) ?? under(ROOT);
}

export function saveChoice(desk, choice, { forNewTabs = true } = {}) {
  for (const name of ["sessionStorage", ...(forNewTabs ? ["localStorage"] : [])]) {
    attempt(() => storage(name).setItem(`${rootOf({ desk })}open/${desk}`, JSON.stringify(choice)));
  }
}

function keepUnsaved() {
  for (const [id, piece] of unsaved) {
    if (characters(piece) > MOST_CHARACTERS) continue;
    attempt(() => {
      const text = JSON.stringify(piece);
      storage("localStorage").setItem(`${rootOf(piece)}piece/${id}`, text);
      parsed.set(id, { text, piece });
      unsaved.delete(id);
    });
  }
}

function characters(value) {
  if (typeof value === "string") return value.length;
  return value && typeof value === "object" ? Object.values(value).reduce((sum, each) => sum + characters(each), 0) : 0;
}

/** Another tab has written where this one could not. Neither version may replace the other. */
function reconcile(id) {
  const ours = unsaved.get(id);
  unsaved.delete(id);
  const merge = mergerOf(id, ours);
  if (merge) unsaved.set(id, { ...ours, value: merge(ours.value, get(id)?.value ?? {}) });
  else unsaved.set(uniqueId(), ours);
}

function tell(id) {
  for (const listener of [...listeners]) listener(id);
}

/** Storage may be full, switched off, or hold anything. */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

addEventListener("storage", ({ key }) => {
  const id = key === null ? null : idAt(key);
  if (isEmbedded || id === undefined) return;
  if (unsaved.has(id)) reconcile(id);
  keepUnsaved();
  tell(id);
});
// A tab that was asleep has missed those events.
document.addEventListener("visibilitychange", () => document.hidden || tell(null));
addEventListener("beforeunload", (event) => isFull() && event.preventDefault());
