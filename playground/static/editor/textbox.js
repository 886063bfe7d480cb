// A text box with colour: a transparent <textarea> over a painted copy of its text.
import { fill, h, reveal } from "../dom.js";
import { invisibleMarks, labelMarks, painted, paintedLines, pythonMarks } from "../highlight.js";

const INDENT = "    ";
const ENDS_A_BLOCK = /^\s*(?:return|raise|pass|break|continue)\b/;

/** The indent of the line that follows this Python. */
export function indentAfter(code) {
  const indentOf = (text) => text.match(/^[ \t]*/)[0];
  // With a line of its own, a string that is still open shows by running past the end.
  const quoted = pythonMarks(`${code}\n.`).filter(({ style }) => style === "string" || style === "comment");
  let [bare, depth, start] = ["", 0, 0];
  for (const mark of quoted) bare += code.slice(bare.length, mark.start).padEnd(mark.end - bare.length);
  bare += code.slice(bare.length);
  for (const { 0: sign, index } of bare.matchAll(/[()[\]{}]|(?<!\\)\n/g)) {
    if (sign !== "\n") depth = Math.max(0, depth + ("([{".includes(sign) ? 1 : -1));
    else if (!depth) start = index + 1;
  }
  if (depth || bare.length > code.length || bare.endsWith("\\")) return indentOf(code.slice(code.lastIndexOf("\n") + 1));
  const [statement, indent] = [bare.slice(start), indentOf(code.slice(start))];
  if (statement.trimEnd().endsWith(":")) return indent + INDENT;
  return ENDS_A_BLOCK.test(statement) ? indent.replace(/(?: {1,4}|\t)$/, "") : indent;
}

export class TextBox {
  text = null;
  #marks = [];
  #markKey = "";
  copy = h("div.copy", { "aria-hidden": "true" });

  constructor(label, onInput) {
    this.input = h("textarea", {
      "aria-label": label,
      rows: 1,
      spellcheck: "false",
      autocapitalize: "off",
      autocomplete: "off",
      oninput: () => {
        // Chromium reports inserted text once for each line, and each would be a step of Undo.
        if (this.input.value === this.text) return;
        this.#adopt(this.input.value);
        onInput(this.text);
      },
    });
    this.element = h("div.textbox", {}, this.copy, this.input);
  }

  /** Text that is already there is not written again, so the cursor stays where it is. */
  set(text) {
    if (text === this.text) return;
    const old = this.input.value;
    this.input.value = text;
    if (this.input === this.input.getRootNode().activeElement) this.#putCursorAtChange(old);
    this.#adopt(text);
  }

  #putCursorAtChange(old) {
    const { value } = this.input;
    let [start, fromEnd] = [0, 0];
    while (start < old.length && old[start] === value[start]) start++;
    while (start + fromEnd < Math.min(old.length, value.length) && old.at(-1 - fromEnd) === value.at(-1 - fromEnd)) fromEnd++;
    this.input.setSelectionRange(value.length - fromEnd, value.length - fromEnd);
  }

  mark(marks) {
    const key = marks.length ? JSON.stringify(marks) : "";
    if (key === this.#markKey) return;
    [this.#marks, this.#markKey] = [marks, key];
    this.paint();
  }

  paint() {
    const marks = [...labelMarks(this.text), ...invisibleMarks(this.text), ...this.#marks];
    // The last line needs a character to have a height.
    fill(this.copy, painted(this.text, marks), " ");
  }

  #adopt(text) {
    [this.text, this.#marks, this.#markKey] = [text, [], ""];
    this.paint();
  }
}

export class CodeBox extends TextBox {
  #faults = [];
  #tabLeaves = true;

  constructor(label, onInput) {
    super(label, onInput);
    this.element.classList.add("code");
    this.copy.classList.add("numbered");
    this.input.addEventListener("keydown", (event) => this.#key(event));
    // Tab indents only once the person is working here, so tabbing through the page passes by.
    this.input.addEventListener("blur", () => (this.#tabLeaves = true));
    this.input.addEventListener("pointerdown", () => (this.#tabLeaves = false));
  }

  /** Put the cursor on a line, and scroll the pane that holds this box to it. */
  goToLine(number, pane) {
    const start = this.text.split("\n", number - 1).reduce((sum, line) => sum + line.length + 1, 0);
    this.input.setSelectionRange(start, start);
    this.input.focus({ preventScroll: true });
    pane.scrollIntoView({ block: "nearest" });
    if (this.copy.children[number - 1]) reveal(pane, this.copy.children[number - 1]);
  }

  markLines(numbers) {
    this.#faults = numbers;
    for (const line of this.copy.querySelectorAll(".faulty")) line.classList.remove("faulty");
    for (const number of numbers) this.copy.children[number - 1]?.classList.add("faulty");
  }

  paint() {
    fill(this.copy, paintedLines(this.text, pythonMarks(this.text)));
    this.markLines(this.#faults);
  }

  #key(event) {
    const { value, selectionStart: start, selectionEnd: end } = this.input;
    const lineStart = start && value.lastIndexOf("\n", start - 1) + 1;
    const plain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing;
    if (event.key === "Tab" && plain && !this.#tabLeaves) {
      if (start === end && !event.shiftKey) return this.#replace(event, INDENT);
      const lines = value.slice(lineStart, end);
      const shifted = event.shiftKey ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
      if (shifted === lines) return;
      this.input.setSelectionRange(lineStart, end);
      this.#replace(event, shifted);
      if (start !== end) this.input.setSelectionRange(lineStart, lineStart + shifted.length);
    } else if (event.key === "Enter" && plain) {
      this.#replace(event, `\n${indentAfter(value.slice(0, start))}`);
    } else if (!["Tab", "Shift"].includes(event.key)) {
      this.#tabLeaves = event.key === "Escape";
    }
  }

  #replace(event, text) {
    event.preventDefault();
    // Unlike setRangeText, this scrolls to the cursor and reports an input.
    document.execCommand(text ? "insertText" : "delete", false, text);
  }
}
