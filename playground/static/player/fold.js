// A long text, folded to its head and tail, and to the places where a search matches.
import { button, count, h } from "../dom.js";
import { verbatim } from "../highlight.js";

const [END_LINES, END_CHARACTERS, LEAST_HIDDEN] = [6, 600, 240];
const [MOST_MATCHES, AROUND_MATCH] = [12, 120];
// A browser takes seconds to lay out a megabyte.
const UNFOLDED_AT_ONCE = 50_000;

/** @typedef {{start: number, end: number, style: string}} Mark */

/**
 * The first places where the words stand, in any case.
 * @param {string} text
 * @param {string} words
 * @returns {Mark[]}
 */
export function matches(text, words, most = MOST_MATCHES) {
  const marks = [];
  for (const found of words ? text.matchAll(new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi")) : []) {
    if (marks.push({ start: found.index, end: found.index + found[0].length, style: "match" }) === most) break;
  }
  return marks;
}

/**
 * Whatever is marked or searched for stays in view.
 * @param {string} text
 * @param {string} words
 * @param {Mark[]} faults
 */
export function folded(text, words = "", faults = []) {
  const head = text.slice(0, END_CHARACTERS).split("\n").slice(0, END_LINES).join("\n");
  const tail = text.slice(-END_CHARACTERS).split("\n").slice(-END_LINES).join("\n");
  const marked = [...faults, ...matches(text, words)].map(({ start, end }) => [
    Math.max(start - AROUND_MATCH, text.lastIndexOf("\n", start) + 1),
    Math.min(end + AROUND_MATCH, text.indexOf("\n", end) + 1 || text.length),
  ]);
  const kept = [[0, head.length], ...marked.sort((a, b) => a[0] - b[0]), [text.length - tail.length, text.length]];

  /** @type {(from: number, to: number) => unknown} */
  const shown = (from, to) => {
    const part = text.slice(from, to);
    const inside = faults.filter(({ start, end }) => start < to && end > from);
    const moved = inside.map((m) => ({ ...m, start: Math.max(0, m.start - from), end: Math.min(to, m.end) - from }));
    return verbatim(part, [...moved, ...matches(part, words, 1000)]);
  };
  /** @type {(from: number, to: number) => HTMLElement} */
  const gap = (from, to) => {
    const lines = text.slice(from, to).trim().split("\n").length;
    const label = `Show ${lines > 1 ? count(lines, "more line") : count(to - from, "more character")}`;
    const unfold = (/** @type {Event} */ event) => {
      event.stopPropagation();
      const next = Math.min(to, from + UNFOLDED_AT_ONCE);
      const part = h("span", { tabindex: -1 }, shown(from, next), next < to && gap(next, to));
      fold.replaceWith(part);
      part.focus({ preventScroll: true });
    };
    const fold = button(label, unfold, "fold");
    return fold;
  };

  const parts = [];
  let [from, to] = [0, 0];
  for (const [start, end] of kept) {
    if (start - to > LEAST_HIDDEN) {
      if (text[to] === "\n") to++;
      parts.push(shown(from, to), gap(to, start));
      from = start;
    }
    to = Math.max(to, end);
  }
  return [...parts, shown(from, to)];
}
