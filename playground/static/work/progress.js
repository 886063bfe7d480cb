// What the visitor has done in a course. Each change is made to the latest that any tab stored.
import * as pieces from "./pieces.js";

const idOf = (pack) => `progress/${pack}`;

/** {latest, lessons: {id: state}} */
export const progressIn = (pack) => ({ lessons: {}, ...pieces.get(idOf(pack))?.value });

export const visitedAt = (pack) => pieces.get(idOf(pack))?.time ?? 0;

export function onProgressChange(listener, lifetime) {
  pieces.onPieceChange((id) => (id === null || id.startsWith(idOf(""))) && listener(), lifetime);
}

export function updateProgress(pack, keys, name) {
  const known = pieces.get(idOf(pack))?.name;
  pieces.put(idOf(pack), { kind: "progress", name: known || name, value: { ...progressIn(pack), ...keys } });
}

/** Both records of one course as one, in which no lesson is less far along than it was. */
export function merged(ours, theirs) {
  const rank = (state) => (state ? 1 + 4 * Boolean(state.done) + 2 * Boolean(state.looked) + (state.choice != null) : 0);
  const further = Object.entries(theirs.lessons ?? {}).filter(([id, state]) => rank(state) > rank(ours.lessons?.[id]));
  return { ...theirs, ...ours, lessons: { ...ours.lessons, ...Object.fromEntries(further) } };
}
