// "Outline": a line for each step of a long run, with the current step open under its line.
import { button, count, fill, h, reveal, setText } from "../dom.js";
import { painted } from "../highlight.js";
import { markLabel } from "./detail.js";
import { matches } from "./fold.js";
import { findingRow } from "./rows.js";
import { Search } from "./search.js";

/**
 * @typedef {import("./search.js").View} View
 * @typedef {import("./search.js").Step} Step
 * @typedef {{label: string, group?: string, test: (step: Step) => boolean}} Filter
 */

// Lines are drawn in batches, each when it comes near the screen.
const BATCH = 20;
const MOST_LINKS = 12;

/** @type {(step: Step) => boolean} */
const isProblem = (step) => step.tone === "warn" || step.tone === "bad";

export class Outline {
  #box = /** @type {HTMLInputElement} */ (
    h("input", {
      type: "search",
      placeholder: "Search the run",
      "aria-label": "Search the run",
      "data-own-undo": true,
      onfocus: () => this.#search?.prepare(),
      oninput: () => this.#narrow(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#searchKey(event),
    })
  );
  #filter = /** @type {HTMLSelectElement} */ (
    h("select", { "aria-label": "Steps to list", onchange: () => this.#narrow() })
  );
  #findings = h("details.findings");
  #tally = h("span.muted.tally", { role: "status" });
  #list = h("div.scroll.lines", {
    role: "region",
    "aria-label": "Outline of the run",
    onkeydown: (/** @type {KeyboardEvent} */ event) => this.#listKey(event),
  });
  #detail = h("div.opened");
  #observer = new IntersectionObserver(
    (entries) => {
      for (const { isIntersecting, target } of entries) {
        if (isIntersecting) this.#drawBatch(Number(/** @type {HTMLElement} */ (target).dataset.batch));
      }
    },
    { root: this.#list, rootMargin: "200px" },
  );
  /** @type {View} */
  #view = { steps: [], parts: [], findings: [], marks: [] };
  /** @type {Search | undefined} */
  #search;
  /** @type {Map<string, Filter>} */
  #filters = new Map();
  /** @type {Map<number, import("./detail.js").LogMark[]>} By the index of the step that they follow. */
  #marks = new Map();
  /** @type {number[]} The indexes of the steps that are listed. */
  #listed = [];
  /** @type {Map<number, HTMLElement>} The lines that are drawn, by their step's index. */
  #lines = new Map();
  #current = 0;
  #open = true;
  // Whether the current step was chosen since the list last changed, so that "next" goes on from it.
  #chosen = false;
  #goTo;
  #rowsOf;

  /**
   * @param {(step: number) => void} goTo
   * @param {(step: number, words: string) => HTMLElement[]} rowsOf The rows of one whole step.
   */
  constructor(goTo, rowsOf) {
    this.#goTo = goTo;
    this.#rowsOf = rowsOf;
    /** @type {(arrow: string, name: string, direction: number) => HTMLElement} */
    const jump = (arrow, name, direction) =>
      button(`${arrow} Problem`, () => this.#jump(direction, true), "", { "aria-label": name, title: name });
    this.jumps = [jump("↑", "Previous problem", -1), jump("↓", "Next problem", 1)];
    this.element = h(
      "div.stack.outline",
      {},
      h("div.finder", {}, this.#box, this.#filter, this.jumps),
      h("div.overview", {}, this.#findings, this.#tally),
      this.#list,
    );
  }

  get #words() {
    return this.#box.value.trim() && this.#box.value;
  }

  /**
   * @param {View} view
   * @param {{step: number}} place
   * @param {boolean} moved
   */
  render(view, place, moved) {
    const [isFirst, isNew] = [!this.#search, view !== this.#view];
    const changed = isNew || place.step !== this.#current;
    this.#lines.get(this.#current)?.setAttribute("tabindex", "-1");
    if (place.step !== this.#current) [this.#current, this.#open, this.#chosen] = [place.step, true, !isNew];
    if (isNew) this.#adopt(view);
    if (moved || isFirst) this.#batchOf(this.#current);
    if (changed) fill(this.#detail);
    this.#showCurrent(moved || isFirst);
  }

  /** For another run, whose steps an old search should not hide. */
  reset() {
    this.#box.value = this.#filter.value = "";
    this.#search = undefined;
  }

  /** @param {View} view */
  #adopt(view) {
    this.#view = view;
    this.#search = new Search(view);
    this.#marks = Map.groupBy(view.marks, (mark) => Math.max(0, mark.after - 1));
    const tools = stepsBy(view, (step) => step.line?.tools ?? []).reverse();
    const codes = stepsBy(view, (step) => (step.findings ?? []).map((finding) => finding.code));
    /** @type {(label: string, steps: number[], group: string) => [string, Filter]} */
    const only = (label, steps, group) => {
      const wanted = new Set(steps.map((index) => view.steps[index]));
      return [`${group} ${label}`, { label: `${label} (${steps.length})`, group, test: (step) => wanted.has(step) }];
    };
    this.#filters = new Map([
      ["", { label: "All steps", test: () => true }],
      ["problems", { label: `Problems (${view.steps.filter(isProblem).length})`, test: isProblem }],
      ...tools.map(([tool, steps]) => only(tool, steps, "Tool")),
      ...codes.map(([code, steps]) => only(code, steps, "Finding")),
    ]);
    const chosen = this.#filter.value;
    const groups = [...Map.groupBy(this.#filters, ([, { group }]) => group)].map(([label, filters]) => {
      const options = filters.map(([value, filter]) => h("option", { value }, filter.label));
      return label ? h("optgroup", { label }, options) : options;
    });
    fill(this.#filter, groups);
    this.#filter.value = this.#filters.has(chosen) ? chosen : "";
    this.#listFindings(codes);
    const { scrollTop } = this.#list;
    this.#relist();
    this.#list.scrollTop = scrollTop;
  }

  /** @param {[string, number[]][]} codes */
  #listFindings(codes) {
    const { steps, findings } = this.#view;
    const rows = codes.map(([code, found]) => {
      const title = found.length === 1 && steps[found[0]].findings?.find((each) => each.code === code)?.title;
      /** @type {(filter: string, index: number) => () => void} */
      const show = (filter, index) => () => {
        [this.#box.value, this.#filter.value] = ["", filter];
        this.#relist();
        this.#findings.removeAttribute("open");
        this.#choose(index, true);
      };
      const links = found.slice(0, MOST_LINKS).map((index) => button(`step ${index + 1}`, show("", index), "link"));
      const all = found.length > MOST_LINKS && button(`all ${found.length}`, show(`Finding ${code}`, found[0]), "link");
      return h("li", {}, h("b", {}, code), title && h("span", {}, title), links, all);
    });
    const total = steps.reduce((sum, step) => sum + (step.findings?.length ?? 0), findings.length);
    const kinds = codes.map(([code, found]) => `${found.length} ${code}`).join(", ");
    const ofTheRun = findings.map((finding) => h("li", {}, findingRow(finding, /** @type {any} */ ({}))));
    const summary = h("summary", {}, h("b", {}, count(total, "finding")), kinds && `: ${kinds}`);
    fill(this.#findings, summary, h("ul", {}, rows, ofTheRun));
  }

  #narrow() {
    [this.#open, this.#chosen] = [false, false];
    fill(this.#detail);
    this.#relist();
    // With the whole run back, the step that was found is shown among its neighbours.
    const isWhole = this.#listed.length === this.#view.steps.length && !this.#words;
    if (isWhole) this.#batchOf(this.#current);
    else this.#drawBatch(0);
    this.#list.scrollTop = 0;
    this.#showCurrent(isWhole);
  }

  #relist() {
    const { steps } = this.#view;
    const filter = this.#filters.get(this.#filter.value);
    const listed = (this.#search?.find(this.#words) ?? []).filter((index) => filter?.test(steps[index]));
    this.#listed = listed;
    this.#lines.clear();
    this.#observer.disconnect();
    const batches = Array.from({ length: Math.ceil(listed.length / BATCH) }, (_, batch) => {
      const element = h("div", { "data-batch": batch });
      element.style.setProperty("--lines", String(Math.min(BATCH, listed.length - batch * BATCH)));
      this.#observer.observe(element);
      return element;
    });
    fill(this.#list, batches, !listed.length && h("p.muted", {}, "No step matches."));
    setText(this.#tally, this.#words || this.#filter.value ? `${listed.length} of ${count(steps.length, "step")}` : "");
    const none = !listed.some((index) => isProblem(steps[index]));
    for (const each of this.jumps) each.setAttribute("aria-disabled", String(none));
  }

  /** @param {number} index */
  #batchOf(index) {
    const at = this.#listed.indexOf(index);
    // Its neighbour too, which would otherwise move the line as it is drawn.
    for (const near of at < 0 ? [] : [at - BATCH / 2, at, at + BATCH / 2]) this.#drawBatch(Math.floor(near / BATCH));
  }

  /** @param {number} batch */
  #drawBatch(batch) {
    const element = this.#list.children[batch];
    if (!element || element.firstChild) return;
    const indexes = this.#listed.slice(batch * BATCH, (batch + 1) * BATCH);
    fill(
      element,
      indexes.map((index) => this.#line(index)),
    );
    if (indexes.includes(this.#current)) this.#showCurrent(false);
  }

  /** @param {number} index */
  #line(index) {
    const { steps, parts } = this.#view;
    const [step, words] = [steps[index], this.#words];
    const { tools = [], gist = "", outcome = "no reply yet" } = step.line ?? {};
    const text = !words || matches(gist.slice(0, 60), words, 1).length ? gist : this.#search?.snippet(index, words);
    const toggle = () => {
      if (index !== this.#current || !this.#open) return this.#choose(index, true);
      this.#open = false;
      this.#showCurrent(false);
    };
    const line = h(
      "button.step-line",
      { "data-tone": isProblem(step) && step.tone, "aria-expanded": "false", tabindex: -1, onclick: toggle },
      h("span.nth", {}, index + 1),
      h("b", {}, tools.join(", ")),
      h("span.gist", { title: gist }, painted(text || gist, matches(text || gist, words))),
      h("span.came", { title: outcome }, isProblem(step) && "! ", outcome),
    );
    if (index === this.#listed[0]) line.tabIndex = 0;
    this.#lines.set(index, line);
    const part = parts[step.part];
    const heading = part.first === index && !words && [part.label, part.opening.at(-1)?.text.slice(0, 200)];
    const marks = (this.#marks.get(index) ?? []).filter((mark) => mark.kind !== "unknown" && mark.after && !words);
    return [
      heading && h("div.between", {}, heading.filter(Boolean).join(": ")),
      line,
      marks.slice(0, 3).map((mark) => h("div.between", {}, markLabel(mark))),
    ];
  }

  /** @param {boolean} scroll */
  #showCurrent(scroll) {
    const line = this.#lines.get(this.#current);
    const old = this.#list.querySelector("[aria-current]");
    old?.removeAttribute("aria-current");
    old?.setAttribute("aria-expanded", "false");
    this.#lines.get(this.#listed[0])?.setAttribute("tabindex", line ? "-1" : "0");
    if (!line || !this.#open) this.#detail.remove();
    if (!line) return;
    line.tabIndex = 0;
    line.setAttribute("aria-current", "step");
    line.setAttribute("aria-expanded", String(this.#open));
    if (this.#open && !this.#detail.firstChild) fill(this.#detail, this.#rowsOf(this.#current, this.#words));
    if (this.#open && line.nextSibling !== this.#detail) line.after(this.#detail);
    if (!scroll) return;
    if (this.#list.querySelector(".step-line:focus")) line.focus({ preventScroll: true });
    if (this.#open) reveal(this.#list, this.#detail);
    reveal(this.#list, line);
    const match = this.#open && this.#detail.querySelector(".match");
    if (match) reveal(this.#list, match);
  }

  /**
   * @param {number} index
   * @param {boolean} focus
   */
  #choose(index, focus) {
    [this.#open, this.#chosen] = [true, true];
    fill(this.#detail);
    this.#goTo(index);
    if (focus) this.#lines.get(index)?.focus({ preventScroll: true });
  }

  /**
   * To the next listed step in that direction, and round again from the end.
   * @param {number} direction
   * @param {boolean} toProblem
   */
  #jump(direction, toProblem) {
    const stops = this.#listed.filter((index) => !toProblem || isProblem(this.#view.steps[index]));
    if (direction < 0) stops.reverse();
    const ahead = (/** @type {number} */ index) => direction * (index - this.#current) > 0;
    const isNarrowed = this.#words || this.#filter.value;
    const next = (this.#chosen || !isNarrowed ? stops.find(ahead) : undefined) ?? stops[0];
    if (next !== undefined) this.#choose(next, false);
  }

  /** @param {KeyboardEvent} event */
  #searchKey(event) {
    if (event.key === "Enter" && !event.isComposing) this.#jump(event.shiftKey ? -1 : 1, false);
    else if (event.key === "ArrowDown" && this.#listed.length) this.#choose(this.#listed[0], true);
    else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #listKey(event) {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const from = [...this.#lines].find(([, line]) => line === event.target)?.[0];
    if (!direction || from === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    const next = this.#listed[this.#listed.indexOf(from) + direction];
    if (next !== undefined) this.#choose(next, true);
  }
}

/**
 * The indexes of the steps that have each key, the rarest key first.
 * @param {View} view
 * @param {(step: Step) => string[]} keysOf
 */
function stepsBy(view, keysOf) {
  /** @type {Map<string, number[]>} */
  const found = new Map();
  view.steps.forEach((step, index) => {
    for (const key of new Set(keysOf(step))) found.get(key)?.push(index) ?? found.set(key, [index]);
  });
  return [...found].sort((one, other) => one[1].length - other[1].length);
}
