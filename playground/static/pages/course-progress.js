// What this browser remembers of a course, lesson by lesson.
import { progressIn, updateProgress } from "../work/progress.js";

export class Progress {
  constructor(pack) {
    this.pack = pack;
  }

  /** The id of the lesson that was open last. */
  get latest() {
    return progressIn(this.pack.id).latest;
  }

  set latest(id) {
    updateProgress(this.pack.id, { latest: id }, this.pack.title);
  }

  /** `choice` is the prediction, `looked` whether the run has been seen to its end since. */
  of(lesson) {
    const kept = progressIn(this.pack.id).lessons[lesson.id];
    return {
      // The teacher may have reworded the lesson since.
      choice: lesson.prediction.choices.includes(kept?.choice) ? kept.choice : null,
      looked: kept?.looked === true,
      hints: Number.isInteger(kept?.hints) ? Math.max(0, kept.hints) : 0,
      done: kept?.done === true,
    };
  }

  update(lesson, change) {
    const { lessons } = progressIn(this.pack.id);
    updateProgress(this.pack.id, { lessons: { ...lessons, [lesson.id]: { ...lessons[lesson.id], ...change } } }, this.pack.title);
  }

  forget(lesson) {
    this.update(lesson, { choice: null, looked: false, hints: 0, done: false });
  }
}
