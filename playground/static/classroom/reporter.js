// Tells the board about this learner. Each round trip costs the server a rerun, so a report rides
// with the page's own messages where it can, and an idle browser keeps the pace that the server sets.
import * as pieces from "../my-work/pieces.js";
import { hintsTaken } from "../my-work/progress.js";
import { identity, remember } from "./identity.js";

const RETRY_SECONDS = 5;
const HIDDEN_SECONDS = 30;
const ALONE_SECONDS = 20;
const BETWEEN_SITTINGS_MS = 3_600_000;

export class Reporter {
  /** Null on a page that is not a learner's. Otherwise {page, lesson, failing}. */
  place = null;
  /** Whether there is a teacher. Once there has been one, a restart does not change that. */
  inSession;
  invitation = null;

  #classBegan;
  #reported = null;
  #mayHaveNews = true;
  #awaited = 0;
  #due = Infinity;
  /** With nothing to report, it checks in at #pollAt, or with any message from #ridesFrom on. */
  #pollAt = 0;
  #ridesFrom = 0;
  #timer;

  constructor(app, onAnswer) {
    Object.assign(this, { app, onAnswer, inSession: app.setup.board.inSession });
    pieces.onPieceChange((id) => id?.startsWith("progress/") && this.changed());
    document.addEventListener("visibilitychange", () => {
      // Another tab may have reported since this one did.
      if (!document.hidden) (this.#reported = null), this.changed();
    });
  }

  /** There may be something to report, which can wait this long for a ride. */
  changed(seconds = 0.2) {
    this.#mayHaveNews = true;
    this.#wake(seconds);
  }

  /** Called as the page sends a message of its own. */
  ride() {
    const report = this.#news();
    if (report || Date.now() >= this.#ridesFrom) this.#checkIn(report);
  }

  sendRun(fragment) {
    return this.app.transport.request({ kind: "board-send-run", learner: identity().id, fragment });
  }

  /** Of a browser's tabs, the one in sight speaks for it. Another does so only to a server that knows none. */
  #news() {
    if (!this.place || !this.#mayHaveNews || (document.hidden && this.#reported)) return null;
    this.#mayHaveNews = false;
    const report = { name: identity().name, ...this.place, lessons: lessonStates() };
    return JSON.stringify(report) === this.#reported ? null : report;
  }

  async #checkIn(report) {
    if (!this.place || (this.#awaited && !report)) return;
    const message = { kind: "board-check-in", learner: identity().id, invitation: this.invitation?.id, hidden: document.hidden };
    if (report) [this.#reported, message.report] = [JSON.stringify(report), { ...report, seconds: secondsIn(report.lesson) }];
    clearTimeout(this.#timer);
    this.#due = Infinity;
    this.#awaited += 1;
    const answer = await this.app.transport.request(message);
    this.#awaited -= 1;
    if (!answer.known) {
      this.#reported = null;
      this.#mayHaveNews = true;
      return this.#wake(answer.error ? RETRY_SECONDS : 0);
    }
    this.inSession ||= answer.inSession;
    this.invitation = answer.invitation ?? (answer.began === this.#classBegan ? this.invitation : null);
    this.#classBegan = answer.began;
    this.#rest(answer.pause);
    this.onAnswer();
  }

  #rest(pause) {
    const least = document.hidden ? HIDDEN_SECONDS : this.inSession || this.place?.lesson ? 0 : ALONE_SECONDS;
    // Unevenly, so that a class which arrives together does not check in together.
    const seconds = Math.max(least, pause) * (0.75 + Math.random() / 2);
    [this.#ridesFrom, this.#pollAt] = [Date.now() + 500 * seconds, Date.now() + 1000 * seconds];
    this.#wake(seconds);
  }

  /** Check in then, unless it is to happen sooner. */
  #wake(seconds) {
    const due = Date.now() + 1000 * seconds;
    if (due >= this.#due) return;
    this.#due = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#due = Infinity;
      this.ride();
      if (this.place && !this.#awaited) this.#wake((this.#pollAt - Date.now()) / 1000);
    }, 1000 * seconds);
  }
}

const textOrNull = (value) => (typeof value === "string" ? value : null);

/** By `pack/lesson`, and only what the learner is told that the teacher sees. */
function lessonStates() {
  const courses = pieces.all().filter(({ kind }) => kind === "progress");
  const states = courses.flatMap(({ id, value }) =>
    Object.entries(value.lessons ?? {}).map(([name, state]) => [
      `${id.replace("progress/", "")}/${name}`,
      { choice: textOrNull(state?.choice), first: textOrNull(state?.first), hints: hintsTaken(state), done: state?.done === true, solution: state?.solution === true },
    ]),
  );
  return Object.fromEntries(states.sort());
}

/** It counts from the learner's arrival in the lesson, through reloads and restarts, but not on other pages. */
function secondsIn(lesson) {
  const { began } = identity();
  const now = Date.now();
  const isSameSitting = began && began.lesson === lesson && now - began.seen < BETWEEN_SITTINGS_MS;
  const time = isSameSitting ? began.time + now - (began.left ?? now) : now;
  if (!document.hidden) remember({ began: lesson ? { lesson, time, seen: now } : began && { left: now, ...began } });
  return Math.max(0, (now - time) / 1000);
}
