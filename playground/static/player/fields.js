// A call's arguments as fields, with real line breaks, and an edit as a diff.
import { h } from "../dom.js";
import { folded } from "./fold.js";

// What editing tools call the text before and after.
const EDITS = [
  ["old_string", "new_string"],
  ["old_str", "new_str"],
  ["old_text", "new_text"],
  ["oldText", "newText"],
  ["oldString", "newString"],
];
const PATCH = /^(\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )/;
const SHORT_CALL = 60;
const MOST_COMPARED = 250_000;
const MOST_RUNS = 200;
// Reading such a number would round it.
const HUGE_NUMBER = /[:,[]\s*-?[\d.]{17}/;

/** @typedef {[sign: string, line: string]} DiffLine */

/**
 * Null for arguments that read well as they were written, or are no JSON object.
 * @param {string} text
 * @param {string} words What is searched for.
 */
export function argumentFields(text, words) {
  if ((text.length <= SHORT_CALL && !/\\n|"old/.test(text)) || HUGE_NUMBER.test(text)) return null;
  try {
    const given = JSON.parse(text);
    return isObject(given) ? fields(given, words) : null;
  } catch {
    return null;
  }
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(given: Record<string, unknown>, words: string) => HTMLElement} */
function fields(given, words) {
  const edit = EDITS.find((names) => names.every((name) => typeof given[name] === "string")) ?? [];
  const rows = Object.entries(given).map(([name, value]) => {
    if (name === edit[1]) return null;
    if (name !== edit[0]) return field(name, shownValue(value, words));
    return field(edit.join(" → "), diff(compare(String(value), String(given[edit[1]])), words));
  });
  return h("span.fields", {}, rows);
}

/** @type {(name: string, value: unknown) => HTMLElement} */
const field = (name, value) => h("span.argument", {}, h("span.message-note", {}, `${name}: `), h("span", {}, value));

/** @type {(value: unknown, words: string) => unknown} */
function shownValue(value, words) {
  if (typeof value === "string" && PATCH.test(value)) {
    /** @type {DiffLine[]} */
    const lines = value.split("\n").map((line) => [/^(\+\+\+|---) /.test(line) ? " " : line[0], line]);
    return diff(lines, words);
  }
  if (typeof value === "string") return folded(value || '""', words);
  const items = Array.isArray(value) ? value : [value];
  if (items.length && items.length <= 50 && items.every(isObject)) return items.map((item) => fields(item, words));
  return folded(JSON.stringify(value), words);
}

/** @type {(lines: DiffLine[], words: string) => unknown} */
function diff(lines, words) {
  /** @type {{style: string, texts: string[]}[]} */
  const runs = [];
  for (const [sign, line] of lines) {
    const style = { "+": "ins", "-": "del" }[sign] ?? "span";
    if (runs.at(-1)?.style !== style) runs.push({ style, texts: [] });
    runs.at(-1)?.texts.push(line);
  }
  if (runs.length > MOST_RUNS) return folded(lines.map(([, line]) => line).join("\n"), words);
  const rows = runs.map(({ style, texts }) => h(style, {}, folded(texts.join("\n"), words)));
  return h("span.diff", {}, rows);
}

/**
 * By their longest common run of lines. Texts too long for that are shown as all out, then all in.
 * @param {string} before
 * @param {string} after
 */
export function compare(before, after) {
  const [a, b] = [before, after].map((text) => (text ? text.split("\n") : []));
  /** @type {(sign: string, line: string) => DiffLine} */
  const signed = (sign, line) => [sign, `${sign} ${line}`];
  if (a.length * b.length > MOST_COMPARED) return [...a.map((x) => signed("-", x)), ...b.map((x) => signed("+", x))];
  // How many lines the two have in common from each pair of places on.
  const common = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push(signed(" ", a[i++]));
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push(signed("-", a[i++]));
    } else lines.push(signed("+", b[j++]));
  }
  return lines;
}
