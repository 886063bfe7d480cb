// "Loop code": the real loop.py, with the running line marked.
import { h, reveal } from "../dom.js";
import { paintedLines, pythonMarks } from "../highlight.js";
import { loopLine } from "./phases.js";

export class LoopPane {
  constructor({ source, lines }) {
    this.numbers = lines;
    this.lines = paintedLines(source, pythonMarks(source));
    const attributes = { tabindex: 0, role: "region", "aria-label": "react_core/loop.py" };
    this.element = h("div.scroll", attributes, h("div.numbered.source", {}, this.lines));
  }

  render(view, place) {
    const number = this.numbers[loopLine(view.steps[place.step], place.phase)];
    this.running?.removeAttribute("aria-current");
    this.running = this.lines[number - 1];
    this.running.setAttribute("aria-current", "step");
    reveal(this.element, this.lines[Math.min(number + 3, this.lines.length - 1)]);
    reveal(this.element, this.lines[number - 4]);
  }
}
