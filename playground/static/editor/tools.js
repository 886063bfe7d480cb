// The Tools tab: the code, its errors, and a box to try one tool alone.
import { button, fill, h, select } from "../dom.js";
import { verbatim } from "../highlight.js";
import { withValue } from "../draft.js";
import { Clock } from "./clock.js";
import { RecordedResults } from "./recorded.js";
import { ToolData } from "./tooldata.js";
import { CodeBox } from "./textbox.js";

const TOOL_KEYS = ["tools", "tables", "builtins", "recorded"];

export class ToolsTab {
  #errors = h("div.errors", { role: "status" });
  #name = select([], { "aria-label": "Tool to try" });
  #input = h("input.mono", { "aria-label": "Input to try", placeholder: "input", "data-own-undo": true });
  #result = h("div.trial", { role: "status" });
  #names = "";
  #piece;
  /** The latest call: the draft that it was made on, and what to say of it. */
  #trial = null;
  #shownTrial;

  constructor(bench) {
    this.bench = bench;
    this.box = new CodeBox("Tool code", (text) =>
      bench.store.type("tools", withValue(bench.store.draft, "tools", text)),
    );
    this.recorded = new RecordedResults(bench, this.box);
    this.data = new ToolData(bench);
    this.clock = new Clock((label, draft) => bench.store.change(label, draft));
    this.#input.addEventListener("keydown", (event) => event.key === "Enter" && this.#try());
    this.scroller = h(
      "div.scroll",
      {},
      this.box.element,
      h("p.muted", {}, "Each function is a tool, and its docstring describes it. Start a name with _ to hide it from the model. Esc, then Tab, leaves the editor."),
      this.recorded.element,
      this.clock.element,
      this.data.element,
    );
    const trial = h("div.try", {}, h("b", {}, "Try"), this.#name, this.#input, button("Call", () => this.#try()));
    this.element = h("div.stack.tools", {}, this.scroller, this.#errors, trial, this.#result);
  }

  set(draft) {
    const { id } = this.bench.store;
    if (id !== this.#piece) {
      this.#input.value = "";
      this.#trial = null;
    }
    this.#piece = id;
    this.box.set(draft.tools ?? "");
    this.recorded.set(draft);
    this.data.set(draft);
    this.clock.set(draft);
    this.#showTrial();
  }

  listTools(tools) {
    const names = tools.map(([name]) => name);
    if (names.join() === this.#names) return;
    this.#names = names.join();
    const chosen = this.#name.value;
    fill(this.#name, tools.map(([value, title]) => h("option", { value, title }, value)));
    if (names.includes(chosen)) this.#name.value = chosen;
  }

  /** Each error is {line, message}. */
  showErrors(errors) {
    const key = JSON.stringify(errors);
    if (key === this.errorKey) return;
    this.errorKey = key;
    this.box.markLines(errors.map((error) => error.line));
    const shown = [...new Map(errors.map((error) => [error.message, error])).values()].slice(0, 3).map(({ line, message }) =>
      h("div.message", { "data-tone": "bad" }, line && button(`Line ${line}`, () => this.goToLine(line), "link"), message),
    );
    fill(this.#errors, shown);
  }

  goToLine(number) {
    this.box.goToLine(number, this.scroller);
  }

  /** It stays through an edit, since its error may be what is being mended. */
  #showTrial() {
    if (!this.#trial) return fill(this.#result);
    const { draft, tone, parts } = this.#trial;
    const isOld = TOOL_KEYS.some((key) => JSON.stringify(draft[key]) !== JSON.stringify(this.bench.store.draft[key]));
    if (this.#shownTrial?.parts === parts && this.#shownTrial.isOld === isOld) return;
    this.#shownTrial = { parts, isOld };
    fill(this.#result, h("div.message", { "data-tone": isOld ? "none" : tone, tabindex: 0 }, isOld && h("b", {}, "Before your edit: "), parts));
  }

  async #try() {
    const trial = (this.#trial = { draft: this.bench.store.draft });
    const say = (tone, ...parts) => (Object.assign(trial, { tone, parts }), this.#showTrial());
    if (!this.#name.value) return say("none", "Define a function first.");
    say("none", "Calling…");
    const details = { name: this.#name.value, text: this.#input.value };
    const { error, call, text, raised, line, advice, printed } = await this.bench.ask("try", details);
    if (error) return say("bad", error);
    say(
      raised ? "bad" : "good",
      h("code", {}, verbatim(call)),
      raised ? ` raised ${raised}${line ? ` on line ${line}` : ""}` : " returned",
      h("pre", {}, verbatim(text)),
      advice,
      printed && h("pre", {}, h("b", {}, "printed "), printed),
    );
  }
}
