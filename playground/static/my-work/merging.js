// The pieces of which a browser has only one, so that two versions are merged and not kept side by side.

export const PREFERENCES = "preferences";

/** `merge(ours, theirs)` for such a piece's values, or nothing for any other. */
export const mergerOf = (id, { kind }) => (kind === "progress" ? mergeProgress : id === PREFERENCES && mergePreferences);

const mergePreferences = (ours, theirs) => ({ ...theirs, ...ours });

/** Both records of one course as one, in which no lesson is less far along than it was. */
function mergeProgress(ours, theirs) {
  const rank = (state) => (state ? 1 + 4 * Boolean(state.done) + 2 * Boolean(state.looked) + (state.choice != null) : 0);
  const further = Object.entries(theirs.lessons ?? {}).filter(([id, state]) => rank(state) > rank(ours.lessons?.[id]));
  return { ...theirs, ...ours, lessons: { ...ours.lessons, ...Object.fromEntries(further) } };
}
