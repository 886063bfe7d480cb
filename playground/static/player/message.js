// A native message for reading: its words, then a line for each call.
import { h } from "../dom.js";
import { findingMarks, verbatim } from "../highlight.js";

/** `fields` is a message that the engine took apart. `marked` underlines its faults. `paint` is detail.js's painter. */
export function messageLines({ reasoning, content, calls, cutOff }, marked = false, paint = null) {
  const shown = ({ text, faults }) => (paint?.text ?? verbatim)(text, marked ? findingMarks(text, faults) : []);
  const note = (...words) => h("span.message-note", {}, words);
  const lines = [
    reasoning.text && note("Reasoning: ", shown(reasoning)),
    content.text && shown(content),
    ...calls.map(({ id, name, arguments: given }) => {
      const fields = !given.faults && paint?.fields(given.text);
      return [note("call "), h("b", {}, shown(name)), !fields && [" ", shown(given)], id.text && [" ", note(shown(id))], fields];
    }),
    !content.text && !calls.length && note("(no text and no call)"),
    cutOff && note("finish_reason: length"),
  ].filter(Boolean);
  return lines.map((line, nth) => [nth && !endsInFields(lines[nth - 1]) ? "\n" : null, line]);
}

const endsInFields = (line) => line.at?.(-1)?.className === "fields";

/** The same as plain text, calls first, for where there is room for one line. */
export const messageText = ({ content, calls }) =>
  [...calls.map((call) => `${call.name.text} ${call.arguments.text}`), content.text].join("\n");

/** JSON on one line, spaced as Python writes it. */
export const spaced = (value) => JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
