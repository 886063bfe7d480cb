// The left half of the page: the question, and the Replies, Tools and Rules tabs.
import { button, h, setText } from "../dom.js";
import { withValue } from "../draft.js";
import { Tabs } from "../tabs.js";
import { descriptionOf } from "../my-work/given.js";
import { isKept } from "../my-work/pieces.js";
import { menuButton } from "./menu.js";
import { Rewriter } from "./rewriter.js";
import { RulesForm } from "./rules.js";
import { Script } from "./script.js";
import { TextBox } from "./textbox.js";
import { ToolsTab } from "./tools.js";

const OTHER_STRATEGY = "The replies were written for another strategy. The examples have a script for each one.";

export class Editor {
  #description = h("p.muted.description");
  #status = h("span.muted.saved");
  #modelName = h("span");

  constructor(bench, rules) {
    this.bench = bench;
    this.question = new TextBox("Question", (text) =>
      bench.store.type("question", withValue(bench.store.draft, "question", text)),
    );
    this.question.input.placeholder = "What is the agent asked?";
    this.script = new Script(bench);
    this.rewriter = new Rewriter(bench, rules.defaults.classic.format);
    this.tools = new ToolsTab(bench);
    this.rules = new RulesForm(rules, (key, value, typed) => this.#editRule(key, value, typed));
    const panes = { Replies: this.script.element, Tools: this.tools.element, Rules: this.rules.element };
    this.tabs = new Tabs("Parts of the scenario", panes, () => bench.panes.showEffect());
    this.undo = button("Undo", () => bench.store.undo(), "quiet");
    this.redo = button("Redo", () => bench.store.redo(), "quiet");
    const caret = h("span", { "aria-hidden": "true" }, " ▾");
    const model = menuButton([this.#modelName, caret], () => bench.models.menu());
    this.element = h(
      "section.editor",
      { "aria-label": "Editor" },
      h("div.question", {}, h("b", { "aria-hidden": "true" }, "Question"), this.question.element),
      h("div.tabrow", {}, this.tabs.list, !bench.app.scriptOnly && model),
      this.tabs.panels,
      bench.panes.effect,
      h("div.foot", {}, this.undo, this.redo, this.#status),
    );
    this.script.element.before(this.#description);
  }

  set(store, modelName) {
    const { draft, undoLabel, redoLabel } = store;
    this.question.set(draft.question);
    this.rewriter.follow(store);
    for (const tab of [this.script, this.tools, this.rules]) tab.set(draft);
    setText(this.#description, descriptionOf(store));
    setText(this.#modelName, `Model: ${modelName}`);
    setText(this.undo, undoLabel ? `Undo ${undoLabel}` : "Undo");
    this.undo.setAttribute("aria-disabled", !undoLabel);
    this.redo.hidden = !redoLabel;
    this.showWhetherKept(store);
  }

  showWhetherKept(store) {
    setText(this.#status, !store.edited ? "" : isKept(store.id) ? "Saved in My work" : "This browser cannot keep it: use Save");
    this.#status.classList.toggle("failed", !isKept(store.id));
  }

  /** Go to what produced a line of the transcript. */
  showSource(step, { author, line }) {
    this.bench.panes.show("editor");
    if (author === "you") return this.question.input.focus();
    this.tabs.choose({ model: "Replies", tool: "Tools", loop: "Rules" }[author]);
    if (author === "model") this.script.focus(step);
    if (line) this.tools.goToLine(line);
  }

  /** "show" it, "use" it for this task though it was written for another, or "remove" it. */
  actOnGoal(action) {
    const { store } = this.bench;
    const key = { use: "goal.written_for", remove: "goal" }[action];
    if (key) return store.change(`${action} the goal`, withValue(store.draft, key, undefined));
    this.bench.panes.show("editor");
    this.tabs.choose("Rules");
    this.rules.reveal("goal.answer");
  }

  #editRule(key, value, typed) {
    const { store } = this.bench;
    const draft = withValue(store.draft, key, value);
    if (typed) store.type(key, draft);
    else store.change("rule", draft);
    if (key === "strategy.name") this.bench.notice.show(OTHER_STRATEGY);
  }
}
