// What this browser remembers of the courses, lesson by lesson.
import * as pieces from "../my-work/pieces.js";
import { hintsTaken, progressIn, updateProgress, visitedAt } from "../my-work/progress.js";

/**
 * `choice` is the prediction, and `corrected` a second try where the lesson checks it.
 * `looked` says that the run has been seen to its end since. `answers` are to the questions.
 */
export function progressOf(lesson) {
  const { id, pack, prediction, questions } = lesson;
  const kept = progressIn(pack.id).lessons[id];
  // The teacher may have reworded the lesson since.
  const among = ({ choices }, choice) => (choices.includes(choice) ? choice : null);
  return {
    choice: among(prediction, kept?.choice),
    corrected: among(prediction, kept?.corrected),
    answers: questions.map((question, index) => among(question, kept?.answers?.[index])),
    looked: kept?.looked === true,
    hints: hintsTaken(kept),
    done: kept?.done === true && !startsAfresh(lesson),
  };
}

const passedIn = ({ id, pack }) => progressIn(pack.id).lessons[id]?.passed;

/** A lesson's key ends in a digest of its starting scenario. */
export function hasOnlyOlderWork({ key }) {
  const desks = pieces.all().map(({ desk }) => desk);
  return !desks.includes(key) && desks.some((desk) => desk?.startsWith(key.replace(/\w+$/, "")));
}

/** Whether the learner's tick, or else their work, is for another starting scenario. */
export const startsAfresh = (lesson) => (passedIn(lesson) ? passedIn(lesson).key !== lesson.key : hasOnlyOlderWork(lesson));

/** Whether the tick was given by other checks than the lesson has now. */
export const hasNewChecks = (lesson) => Boolean(passedIn(lesson)) && passedIn(lesson).checks !== lesson.checks;

export const recordPass = (lesson) => record(lesson, { done: true, passed: { key: lesson.key, checks: lesson.checks } });

export const withdrawPass = (lesson) => record(lesson, { done: false, passed: undefined });

export function record({ id, pack }, change) {
  const { lessons } = progressIn(pack.id);
  updateProgress(pack.id, { lessons: { ...lessons, [id]: { ...lessons[id], ...change } } }, pack.title);
}

/** The `first` prediction stays as the learner's vote in a class: they know the answer now. */
export function forget(lesson) {
  const kept = progressIn(lesson.pack.id).lessons[lesson.id];
  record(lesson, { first: kept?.first ?? kept?.choice, choice: null, corrected: null, answers: [], looked: false, hints: 0, done: false });
}

export function recordVisit({ id, pack }) {
  updateProgress(pack.id, { latest: id }, pack.title);
}

/** The lesson that was open last in any of these courses, or else the very first. */
export function latestLesson(packs) {
  const [{ id, lessons }] = packs.toSorted((one, other) => visitedAt(other.id) - visitedAt(one.id));
  return lessons.find((lesson) => lesson.id === progressIn(id).latest) ?? lessons[0];
}
