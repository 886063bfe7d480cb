// An example or a link comes with words about its own run: a title, a description, a goal and
// [expect]. They go as an edit makes them untrue. What the visitor set, or opened as a file, stays.
import { valueAt, withValue } from "../draft.js";

const EXPECT = ["answer", "stop", "findings", "no_findings"].map((name) => `expect.${name}`);
const LABELS = ["title", "description", "goal", ...EXPECT];
const BESIDE_THE_RUN = ["title", "description", "recorded_from", "goal", "expect"];
const EDITED = " (edited)";

const same = (one, other) => one === other || JSON.stringify(one) === JSON.stringify(other);
const words = (text) => new Set(String(text).toLowerCase().split(/\s+/).filter(Boolean));

/** What a piece keeps as `given`: its question and those words, as they came. */
export const asGiven = (draft) => Object.fromEntries(["question", ...LABELS].map((key) => [key, valueAt(draft, key)]));

/** The {draft, given} that follow when `before` is edited into `draft`. */
export function afterEdit(before, draft, given) {
  const changed = (key) => !same(valueAt(before, key), valueAt(draft, key));
  // A goal that the visitor sets is for the task as it stands.
  if (draft.goal && changed("goal")) draft = withValue(draft, "goal.written_for", undefined);
  // A log's right answer is the answer to the log's question.
  if (draft.recorded && changed("question")) draft = without(draft, ["expect.answer"]);
  if (!given) return { draft };
  given = Object.fromEntries(Object.entries(given).filter(([key]) => key === "question" || !changed(key)));
  const runChanged = Object.keys({ ...before, ...draft }).some((key) => !BESIDE_THE_RUN.includes(key) && changed(key));
  return { draft: runChanged ? withoutStale(draft, given) : draft, given };
}

/** The {draft, given} of a new piece with only the first replies and decisions. What described the whole script goes with it. */
export function withoutScript({ draft, given }, kept, decided) {
  const approvals = decided ? draft.approvals?.slice(0, decided) : undefined;
  const rest = without(withValue(draft, "approvals", approvals), ["description", "expect", ...(kept ? [] : ["recorded_from"])]);
  return afterEdit(draft, { ...rest, replies: draft.replies.slice(0, kept) }, given && { ...given, description: undefined });
}

function withoutStale(draft, given) {
  const isGiven = (key) => key in given && same(valueAt(draft, key), given[key]);
  const sameQuestion = same([...words(draft.question)], [...words(given.question)]);
  // Such a goal stands down by itself, and the page offers it for a question that was only adjusted.
  const goalMayFit = sameQuestion || (draft.goal?.written_for && isAdjusted(given.question, draft.question));
  const kept = without(draft, ["description", ...EXPECT, ...(goalMayFit ? [] : ["goal"])].filter(isGiven));
  if (!given.title || ![given.title, given.title + EDITED].includes(draft.title)) return kept;
  return withValue(kept, "title", sameQuestion ? given.title.replace(EDITED, "") + EDITED : undefined);
}

/** The description, or the one that was given: it may say what to try next. */
export function descriptionOf({ draft, given }) {
  const earlier = given?.question === draft.question && given.description;
  return draft.description ?? (earlier ? `Unedited: ${earlier}` : "");
}

function isAdjusted(original, question) {
  const [then, now] = [words(original), words(question)];
  return [...then].filter((word) => now.has(word)).length > 0.7 * Math.max(then.size, now.size);
}

function without(draft, keys) {
  const rest = keys.reduce((left, key) => withValue(left, key, undefined), draft);
  return rest.expect && !Object.keys(rest.expect).length ? withValue(rest, "expect", undefined) : rest;
}
