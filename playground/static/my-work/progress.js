// What the visitor has done in a course. Each change is made to the latest that any tab stored.
import * as pieces from "./pieces.js";

const idOf = (pack) => `progress/${pack}`;

/** {latest, lessons: {id: state}} */
export const progressIn = (pack) => ({ lessons: {}, ...pieces.get(idOf(pack))?.value });

export const hintsTaken = (state) => (Number.isInteger(state?.hints) ? Math.max(0, state.hints) : 0);

export const visitedAt = (pack) => pieces.get(idOf(pack))?.time ?? 0;

export function onProgressChange(listener, lifetime) {
  pieces.onPieceChange((id) => (id === null || id.startsWith(idOf(""))) && listener(), lifetime);
}

export function updateProgress(pack, keys, name) {
  const known = pieces.get(idOf(pack))?.name;
  pieces.put(idOf(pack), { kind: "progress", name: known || name, value: { ...progressIn(pack), ...keys } });
}
