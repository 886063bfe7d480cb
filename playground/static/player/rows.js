// The rows of a transcript: what each author wrote, what ran, and what was found.
import { button, h } from "../dom.js";
import { findingMarks, verbatim } from "../highlight.js";
import { messageLines } from "./message.js";

const LONG_TEXT = 1500;
const BRIEF_CALL = 60;
const AUTHORS = { you: "You", model: "Model", tool: "Tool", loop: "Loop" };

export function pieceRow({ author, text, fields }, { findings, failed, onPick, paint } = {}) {
  const long = !paint && text.length > LONG_TEXT;
  const shown = fields ? messageLines(fields, findings?.length > 0, paint) : (paint?.text ?? verbatim)(text, findingMarks(text, findings));
  const body = h("pre.text", { tabindex: long && 0 }, shown);
  body.classList.toggle("long", long);
  body.classList.toggle("failed", Boolean(failed));
  const invented = findings?.some((finding) => finding.code === "invented-observation");
  const who = h("span.who", {}, AUTHORS[author]);
  const row = h("div.row", { "data-author": author }, who, body);
  if (invented) row.append(h("span.aside", {}, "The model wrote that Observation. No tool did."));
  if (onPick) {
    row.classList.add("pickable");
    // Dragging to select some text is not a click on the line.
    row.addEventListener("click", () => getSelection().isCollapsed && onPick());
  }
  return row;
}

export const asideRow = (...children) => h("div.row", {}, h("div.aside", {}, children));

/** `brief` leaves out long arguments, which the reply above shows as fields. */
export function callRow({ verb, call, id, outcome, printed, calls }, brief = false) {
  return asideRow(
    `${verb} `,
    h("code", {}, verbatim(brief && call.length > BRIEF_CALL ? `${call.split("(")[0]}(…)` : call)),
    id && [" as ", h("code", {}, id)],
    outcome,
    calls?.map((made) => callRow({ ...made, outcome: [made.outcome, made.result && [" → ", h("code", {}, verbatim(made.result))]] }).firstChild),
    printed && h("pre.printed", { tabindex: 0 }, h("b", {}, "printed "), verbatim(printed.replace(/\n$/, ""))),
  );
}

export function findingRow(finding, { open, reply = "", number, onFix, onFormat }) {
  const { code, title, message, evidence, advice, fix, fields, format, restores } = finding;
  const fixable = fix != null;
  const details = h(
    "details.finding",
    { open, "data-code": code },
    h("summary", {}, h("b", {}, title), h("span.code", {}, code)),
    h("p", {}, message),
    evidence && h("blockquote", {}, verbatim(evidence)),
    advice && (!fixable || restores) && h("p.advice", {}, advice),
    fixable &&
      h(
        "div.fix",
        {},
        h("pre", { title: restores ? "The reply before it was broken" : "The corrected reply" }, fields ? messageLines(fields) : preview(reply, fix)),
        onFix && button(`Fix reply ${number}`, () => onFix(fix), "primary"),
      ),
    format && onFormat && h("div.fix", {}, button(`Switch to ${format}`, () => onFormat(format), "primary")),
  );
  return h("div.row", {}, details);
}

/** The lines that a fix changes, or the whole corrected reply if it only takes lines away. */
function preview(reply, fix) {
  const before = new Set(reply.split("\n"));
  const lines = fix.split("\n");
  const changed = (line) => !before.has(line);
  const onlyEdits = lines.some(changed) && lines.length >= before.size;
  const shown = onlyEdits ? lines.slice(lines.findIndex(changed), lines.findLastIndex(changed) + 1) : lines;
  return verbatim(shown.join("\n"));
}
