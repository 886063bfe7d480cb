// Version 1 of the browser's storage had a key for each thing. Each becomes a piece of My work.
import { adopt, isSound } from "./backup.js";
import { PREFERENCES } from "./merging.js";
import * as pieces from "./pieces.js";
import { preferencesPiece } from "./preferences.js";

const OLD = "react-playground/1/";

/** For each old key, the [id, piece] pairs that its value becomes. */
const READERS = [
  [/^draft\/(.+)/, (kept, id) => [[id, scenario(kept, id.startsWith("link-") ? undefined : id)]]],
  [/^shelf$/, (drafts) => drafts.map((draft, index) => [`set-aside-${index}`, scenario({ draft })])],
  [/^course\/([^/]+)\/(.+)/, (state, pack, lesson) => [progress(pack, { lessons: { [lesson]: state } })]],
  [/^course\/([^/]+)$/, ({ latest }, pack) => [progress(pack, { latest })]],
  [/^(write-the-loop)$/, (draft, desk) => [[desk, { kind: "code", desk, value: { draft } }]]],
  [/^(prompt|compare\/(?:example|mine))$/, (draft, desk) => [[desk, { kind: "settings", desk, value: { draft } }]]],
  [/^compare\/source$/, (compare) => [[PREFERENCES, preferencesPiece({ compare })]]],
];

const scenario = ({ draft, pinned }, desk) => ({ kind: "scenario", desk, value: { draft, ...(pinned && { pinned }) } });
const progress = (pack, value) => [`progress/${pack}`, { kind: "progress", value }];

const oldKeys = (name) => (pieces.attempt(() => Object.keys(window[name])) ?? []).filter((key) => key.startsWith(OLD));
const openInThisTab = (desk, id) => pieces.saveChoice(desk, { id }, { forNewTabs: false });

export function migrate() {
  for (const key of oldKeys("localStorage")) move(localStorage, key);
  // A tab had its own copy of each. Where that differs it is kept too, and stays open there.
  for (const key of oldKeys("sessionStorage")) {
    for (const id of move(sessionStorage, key)) if (pieces.get(id)?.desk) openInThisTab(pieces.get(id).desk, id);
  }
  for (const key of oldKeys("sessionStorage")) {
    const [, desk] = key.match(/\/working\/(.+)/) ?? [];
    if (!desk) continue;
    const id = pieces.attempt(() => JSON.parse(sessionStorage.getItem(key)));
    if (id !== desk && pieces.get(id)) openInThisTab(desk, id);
    sessionStorage.removeItem(key);
  }
}

/** Returns the ids of the pieces that are new. */
function move(storage, key) {
  const [text, name] = [storage.getItem(key), key.slice(OLD.length)];
  const [pattern, read] = READERS.find(([each]) => each.test(name)) ?? [];
  const found = pieces.attempt(() => read(JSON.parse(text), ...name.match(pattern).slice(1)));
  if (!found?.every(([, piece]) => isSound(piece))) return [];
  // First, because full storage has no room for both.
  storage.removeItem(key);
  const ids = found.map(([id, piece]) => adopt(id, piece)).filter(({ isNew }) => isNew).map(({ idHere }) => idHere);
  if (!ids.every(pieces.isKept)) pieces.attempt(() => storage.setItem(key, text));
  return ids;
}
