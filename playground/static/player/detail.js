// How the rows of a long run or a log differ from a short script's. Loaded only for those.
import { count, fill, h } from "../dom.js";
import { argumentFields } from "./fields.js";
import { folded } from "./fold.js";

/** @typedef {{after: number, kind: string, text: string}} LogMark */

/** @type {Record<string, string>} */
const MARKS = {
  compaction: "The context was compacted",
  skill: "A skill was loaded",
  "sub-agent": "A sub-agent's work",
  message: "A message",
  error: "An error",
  "unmatched-result": "A result that answers no call",
  unknown: "Unknown: the log does not show",
  guess: "A guess",
  "refused-reply": "A reply that the loop refused",
};

/**
 * The style sheet goes inside `host`, so that it reaches the player wherever that is mounted.
 * @param {HTMLElement} host
 */
export function loadStyle(host) {
  // A handout has it already, and its modules have no address. A player in somebody's app has it too.
  if (host.closest(".guest") || !URL.canParse("detail.css", import.meta.url)) return Promise.resolve();
  const href = new URL("detail.css", import.meta.url);
  return new Promise((done) => host.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
}

/**
 * What `pieceRow` draws with.
 * @param {string} words What is searched for.
 */
export const painter = (words = "") => ({
  /** @type {(text: string, faults?: import("./fold.js").Mark[]) => unknown} */
  text: (text, faults) => folded(text, words, faults),
  fields: (/** @type {string} */ text) => argumentFields(text, words),
});

/** @type {(mark: LogMark) => string} */
export const markLabel = ({ kind }) => MARKS[kind] ?? kind;

/** @type {(mark: LogMark, words: string) => HTMLElement} */
export const markRow = (mark, words) =>
  h(
    "div.row",
    { "data-author": "log" },
    h("span.who", {}, "Log"),
    h("pre.text", {}, h("b", {}, markLabel(mark)), mark.text && ["\n", folded(mark.text, words)]),
  );

/**
 * The turns that came before a log's question. They are drawn when they are opened.
 * @template Piece
 * @param {Piece[]} pieces
 * @param {(piece: Piece) => HTMLElement} draw
 */
export function earlierTurns(pieces, draw) {
  const body = h("div");
  const summary = h("summary", {}, `${count(pieces.length, "message")} of earlier turns`);
  return h("details.earlier", { ontoggle: () => body.firstChild || fill(body, pieces.map(draw)) }, summary, body);
}
