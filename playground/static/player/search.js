// Search over all that a run's steps say, quick enough to follow the keys at 20 MB.
import { matches } from "./fold.js";

/**
 * @typedef {{text: string}} Field
 * @typedef {{reasoning: Field, content: Field, calls: Record<string, Field>[]}} Fields
 * @typedef {{text: string, fields?: Fields}} Piece
 * @typedef {{code: string, title: string, message: string}} Finding
 * @typedef {{tools: string[], gist: string, outcome: string}} Line
 * @typedef {{pieces: Piece[], part: number, tone: string, findings?: Finding[], line?: Line}} Step
 * @typedef {{first: number, label: string, opening: Piece[]}} Part
 * @typedef {{steps: Step[], parts: Part[], findings: Finding[], marks: import("./detail.js").LogMark[]}} View
 */

const BEFORE_MATCH = 24;

export class Search {
  #view;
  #marks;
  /** @type {string[]} Each step's texts as one, in lower case. */
  #lower = [];
  /** @type {{words: string, found: number[]}} */
  #latest;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#marks = Map.groupBy(view.marks, (mark) => Math.max(0, mark.after - 1));
    this.#latest = { words: "", found: [...view.steps.keys()] };
  }

  /** Does the slow part ahead of the first key. */
  prepare() {
    if (!this.#lower.length) this.#lower = this.#view.steps.map((_, at) => this.#texts(at).join("\n").toLowerCase());
  }

  /**
   * The indexes of the steps that hold these words, in any case.
   * @param {string} typed
   */
  find(typed) {
    const words = typed.toLowerCase();
    if (!words) return [...this.#view.steps.keys()];
    this.prepare();
    const among = words.includes(this.#latest.words) ? this.#latest.found : [...this.#lower.keys()];
    if (words !== this.#latest.words) {
      this.#latest = { words, found: among.filter((index) => this.#lower[index].includes(words)) };
    }
    return this.#latest.found;
  }

  /**
   * The step's first match, with a little of its line.
   * @param {number} index
   * @param {string} words
   */
  snippet(index, words) {
    for (const text of this.#texts(index)) {
      const [match] = matches(text, words, 1);
      if (!match) continue;
      const lineStart = text.lastIndexOf("\n", match.start) + 1;
      const start = Math.max(lineStart, match.start - BEFORE_MATCH);
      return (
        (start > lineStart ? "…" : "") +
        text
          .slice(start, match.end + 120)
          .split("\n")[0]
          .trimStart()
      );
    }
    return "";
  }

  /** @param {number} index */
  #texts(index) {
    const step = this.#view.steps[index];
    const part = this.#view.parts[step.part];
    return [
      ...[...step.pieces, ...(part.first === index ? part.opening.slice(-1) : [])].flatMap(textsOf),
      ...(step.findings ?? []).flatMap(({ code, title, message }) => [title, message, code]),
      ...(this.#marks.get(index) ?? []).map((mark) => mark.text),
    ];
  }
}

/** @type {(piece: Piece) => string[]} */
function textsOf({ text, fields }) {
  if (!fields) return [text];
  const calls = fields.calls.flatMap((call) => [...unescaped(call.arguments.text), call.name.text, call.id.text]);
  return [...calls, fields.content.text, fields.reasoning.text];
}

/**
 * Arguments as they were written, after their strings as the fields show them.
 * @param {string} json
 */
function unescaped(json) {
  /** @type {string[]} */
  const strings = [];
  try {
    JSON.parse(json, (_, value) => typeof value === "string" && strings.push(value));
  } catch {
    // They are shown only as they were written.
  }
  return [...strings, json];
}
