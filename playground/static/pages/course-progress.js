// What this browser remembers of the courses, lesson by lesson.
import { progressIn, updateProgress, visitedAt } from "../work/progress.js";

/**
 * `choice` is the prediction, and `corrected` a second try where the lesson checks it.
 * `looked` says that the run has been seen to its end since. `answers` are to the questions.
 */
export function progressOf({ id, pack, prediction, questions }) {
  const kept = progressIn(pack.id).lessons[id];
  // The teacher may have reworded the lesson since.
  const among = ({ choices }, choice) => (choices.includes(choice) ? choice : null);
  return {
    choice: among(prediction, kept?.choice),
    corrected: among(prediction, kept?.corrected),
    answers: questions.map((question, index) => among(question, kept?.answers?.[index])),
    looked: kept?.looked === true,
    hints: Number.isInteger(kept?.hints) ? Math.max(0, kept.hints) : 0,
    done: kept?.done === true,
  };
}

export function record({ id, pack }, change) {
  const { lessons } = progressIn(pack.id);
  updateProgress(pack.id, { lessons: { ...lessons, [id]: { ...lessons[id], ...change } } }, pack.title);
}

export function forget(lesson) {
  record(lesson, { choice: null, corrected: null, answers: [], looked: false, hints: 0, done: false });
}

export function recordVisit({ id, pack }) {
  updateProgress(pack.id, { latest: id }, pack.title);
}

/** The lesson that was open last in any of these courses, or else the very first. */
export function latestLesson(packs) {
  const [{ id, lessons }] = packs.toSorted((one, other) => visitedAt(other.id) - visitedAt(one.id));
  return lessons.find((lesson) => lesson.id === progressIn(id).latest) ?? lessons[0];
}
