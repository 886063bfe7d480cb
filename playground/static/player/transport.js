// The buttons, timeline and keys that move through one run, or through two together.
import { button, fill, h, setText } from "../dom.js";
import { OBSERVATION, phasesOf } from "./phases.js";

const END = { step: Infinity, phase: OBSERVATION };
const PLAY_MS = 1100;
const MOST_NUMBERED = 14;
// In a run with more steps, a cell of the timeline stands for several.
const MOST_CELLS = 200;
const TONE_ORDER = ["bad", "warn", "good", "none"];
const KEEPS_ITS_KEYS = "textarea, select, input:not([type=checkbox]), [role=menu], [role=dialog]";

export class Transport {
  hideAhead = false;
  /** A clicker sends Page Up and Page Down, which otherwise scroll. */
  clicker = false;
  /** Whether the phases are out of sight, so that a move is a whole step. */
  byStep = false;
  #views = [];
  #stepsACell = 1;
  // Kept apart from the place shown, so that an edit which shortens the run for a moment
  // does not lose it.
  #wanted = END;
  #playing = null;
  #onKey = (event) => this.#key(event);
  #cells = [];

  constructor(onMove, lifetime) {
    this.onMove = onMove;
    const arrow = (symbol) => h("span", { "aria-hidden": "true" }, symbol);
    this.buttons = {
      first: button("First", () => this.first()),
      back: button([arrow("← "), "Back"], () => this.move(-1), "", { title: "Left arrow" }),
      next: button(["Next", arrow(" →")], () => this.move(1), "primary", { title: "Right arrow" }),
      last: button("Last", () => this.last()),
      play: button("Play", () => this.#togglePlay(), "play"),
    };
    this.timeline = h("div.timeline", {
      role: "slider",
      tabindex: 0,
      "aria-label": "Timeline",
      "aria-valuemin": 1,
      onclick: (event) => this.#clickTimeline(event),
    });
    this.counter = h("span.counter");
    this.element = h("div.transport", {}, Object.values(this.buttons), this.timeline, this.counter);
    document.addEventListener("keydown", this.#onKey, { signal: lifetime });
    lifetime?.addEventListener("abort", () => this.#pause());
  }

  /** On a page that is not ours, a key counts only while the focus is in this element. */
  takeKeysOnlyFrom(element) {
    document.removeEventListener("keydown", this.#onKey);
    element.addEventListener("keydown", this.#onKey);
  }

  get #length() {
    return Math.max(...this.#views.map((view) => view.steps.length));
  }

  get place() {
    const step = Math.min(this.#wanted.step, this.#length - 1);
    const phase = step < this.#wanted.step ? OBSERVATION : this.#wanted.phase;
    return { step, phase: this.#phases(step).findLast((each) => each <= phase) };
  }

  get #atEnd() {
    const { step, phase } = this.place;
    return step === this.#length - 1 && phase === this.#phases(step).at(-1);
  }

  show(views) {
    this.#views = views;
    const numbered = this.#length <= MOST_NUMBERED;
    this.timeline.classList.toggle("dense", !numbered);
    const each = (this.#stepsACell = Math.ceil(this.#length / MOST_CELLS));
    this.#cells = Array.from({ length: Math.ceil(this.#length / each) }, (_, index) => {
      const tones = views.flatMap((view) => view.steps.slice(index * each, (index + 1) * each).map((step) => step.tone));
      const tone = TONE_ORDER.find((name) => tones.includes(name));
      return h("span", { "data-tone": tone }, numbered && index + 1);
    });
    fill(this.timeline, this.#cells);
    this.refresh(false);
  }

  first() {
    this.goTo(0, 0);
  }

  last() {
    this.goTo(Infinity);
  }

  goTo(step, phase = OBSERVATION) {
    this.#pause();
    this.#seek(step, phase);
  }

  move(direction) {
    this.#pause();
    this.#advance(direction);
  }

  refresh(moved) {
    if (!this.#views.length) return;
    const { step, phase } = this.place;
    const complete = phase === this.#phases(step).at(-1);
    const known = this.hideAhead ? step + complete : Infinity;
    this.#cells.forEach((cell, index) => {
      cell.classList.toggle("current", index === Math.floor(step / this.#stepsACell));
      cell.classList.toggle("ahead", (index + 1) * this.#stepsACell > known);
    });
    const label = `Step ${step + 1}${this.hideAhead && !this.#atEnd ? "" : ` of ${this.#length}`}`;
    setText(this.counter, label);
    this.timeline.setAttribute("aria-valuemax", this.#length);
    this.timeline.setAttribute("aria-valuenow", step + 1);
    this.timeline.setAttribute("aria-valuetext", label);
    // Not `disabled`, which would drop the keyboard's focus at either end.
    const { first, back, next, last } = this.buttons;
    for (const each of [first, back]) each.classList.toggle("spent", step === 0 && phase === 0);
    for (const each of [next, last]) each.classList.toggle("spent", this.#atEnd);
    this.onMove(this.place, moved);
  }

  #phases(step) {
    const all = this.#views.flatMap((view) => (view.steps[step] ? phasesOf(view.steps[step]) : []));
    return [...new Set(all)].sort();
  }

  #seek(step, phase) {
    this.#wanted = { step: Math.max(0, step), phase };
    if (!this.#views.length) return;
    // At the end, follow the run as it grows; unless that would give away what is ahead.
    if (this.hideAhead) this.#wanted = this.place;
    else if (this.#atEnd) this.#wanted = END;
    this.refresh(true);
  }

  #advance(direction) {
    if (!this.#views.length) return;
    const { step, phase } = this.place;
    if (this.byStep) return this.#seek(step + direction, OBSERVATION);
    const phases = this.#phases(step);
    const within = phases[phases.indexOf(phase) + direction];
    if (within !== undefined) this.#seek(step, within);
    else if (direction > 0) this.#seek(step + 1, 0);
    else if (step > 0) this.#seek(step - 1, OBSERVATION);
  }

  #moveStep(direction) {
    const { step, phase } = this.place;
    const unfinished = phase < this.#phases(step).at(-1);
    if (direction < 0 && step === 0) this.first();
    else this.goTo(direction > 0 && unfinished ? step : step + direction);
  }

  #togglePlay() {
    if (this.#playing || !this.#views.length) return this.#pause();
    if (this.#atEnd) this.first();
    this.buttons.play.textContent = "Pause";
    this.#playing = setInterval(() => {
      this.#advance(1);
      if (this.#atEnd) this.#pause();
    }, PLAY_MS);
  }

  #pause() {
    clearInterval(this.#playing);
    this.#playing = null;
    setText(this.buttons.play, "Play");
  }

  #clickTimeline(event) {
    const index = this.#cells.findIndex((cell) => cell.getBoundingClientRect().right >= event.clientX);
    this.goTo(index < 0 ? Infinity : index * this.#stepsACell);
  }

  #key(event) {
    const modified = event.ctrlKey || event.altKey || event.metaKey;
    if (modified || event.target.closest?.(KEEPS_ITS_KEYS)) return;
    if (!this.#views.length || !this.element.offsetParent) return;
    const pages = this.clicker ? { PageUp: -1, PageDown: 1, ArrowUp: -1, ArrowDown: 1 } : {};
    const direction = { ArrowLeft: -1, ArrowRight: 1, ...pages }[event.key];
    if (event.key === "Home") this.first();
    else if (event.key === "End") this.last();
    else if (!direction) return;
    else if (event.shiftKey || event.target === this.timeline) this.#moveStep(direction);
    else this.move(direction);
    event.preventDefault();
  }
}
