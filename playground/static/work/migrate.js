// Version 1 of the browser's storage had a key for each thing. Each becomes a piece of My work.
import { adopt, isSound } from "./backup.js";
import * as pieces from "./pieces.js";

const OLD = "react-playground/1/";

/** For each old key, the [id, piece] pairs that its value becomes. */
const READERS = [
  [/^draft\/(.+)/, (kept, id) => [[id, scenario(kept, id.startsWith("link-") ? undefined : id)]]],
  [/^shelf$/, (drafts) => drafts.map((draft, index) => [`set-aside-${index}`, scenario({ draft })])],
  [/^course\/([^/]+)\/(.+)/, (state, pack, lesson) => [progress(pack, { lessons: { [lesson]: state } })]],
  [/^course\/([^/]+)$/, ({ latest }, pack) => [progress(pack, { latest })]],
  [/^(write-the-loop)$/, (draft, desk) => [[desk, { kind: "code", desk, value: { draft } }]]],
  [/^(prompt|compare\/(?:example|mine))$/, (draft, desk) => [[desk, { kind: "settings", desk, value: { draft } }]]],
];

const scenario = ({ draft, pinned }, desk) => ({ kind: "scenario", desk, value: { draft, ...(pinned && { pinned }) } });
const progress = (pack, value) => [`progress/${pack}`, { kind: "progress", value }];

/** A tab's own copy comes second. It is kept too, where it differs from what all tabs shared. */
export function migrate() {
  for (const name of ["localStorage", "sessionStorage"]) {
    for (const key of pieces.attempt(() => Object.keys(window[name])) ?? []) if (key.startsWith(OLD)) move(window[name], key);
  }
}

function move(storage, key) {
  const [text, name] = [storage.getItem(key), key.slice(OLD.length)];
  const [pattern, read] = READERS.find(([each]) => each.test(name)) ?? [];
  const found = pieces.attempt(() => read(JSON.parse(text), ...name.match(pattern).slice(1)));
  if (!found?.every(([, piece]) => isSound(piece))) return;
  // First, because full storage has no room for both.
  storage.removeItem(key);
  const ids = found.map(([id, piece]) => adopt(id, piece));
  if (!ids.every(pieces.isKept)) pieces.attempt(() => storage.setItem(key, text));
}
