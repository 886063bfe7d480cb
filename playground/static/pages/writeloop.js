// Write the loop: the learner's code on the left; the rules, or the verdict, on the right.
import { Channel } from "../channel.js";
import { button, fill, h, setText } from "../dom.js";
import { CodeBox } from "../editor/textbox.js";
import { Notice } from "../notice.js";
import { Tabs } from "../tabs.js";
import { Store } from "../my-work/store.js";

export const styles = ["pages/writeloop.css"];

const TONES = { right: "good", wrong: "bad", ungraded: "warn" };

export default async function start(root, app, lifetime) {
  const setup = await app.requestOnce("grader-setup");
  if (!lifetime.aborted) fill(root, new WriteLoopPage(app, setup, lifetime).element);
}

class WriteLoopPage {
  // The code that was last sent. Only Grade changes it, so half-typed code is never graded.
  #submitted = null;
  #verdict = null;
  #awaited = false;
  #delayed = false;
  #notice = new Notice();
  #status = h("p.status", { role: "status" });
  #report = h("div.scroll.report", { role: "region", "aria-label": "Details of the verdict", tabindex: 0 });

  constructor(app, { starter, task }, lifetime) {
    const channel = new Channel(app, "grade", lifetime);
    const store = (app.store = Store.at("write-the-loop", starter, "code"));
    Object.assign(this, { channel, store, starter });
    this.box = new CodeBox("Your code", (text) => store.type("code", text));
    this.box.set(store.draft);
    store.onChange = () => this.#changed();
    lifetime.addEventListener("abort", () => (store.onChange = () => {}));
    this.scroller = h("div.scroll", {}, this.box.element);
    this.tabs = new Tabs("Rules and verdict", { Rules: rules(task), Verdict: this.#report });
    fill(this.#report, h("p.muted", {}, "Press Grade to test your code."));

    const head = h("div.buttons", {}, h("h1.grow", {}, "Write the loop yourself"));
    const actions = h(
      "div.buttons",
      {},
      button("Grade", () => this.#grade(), "primary", { "aria-keyshortcuts": "Control+Enter" }),
      h("span.muted.keys", {}, "or Ctrl+Enter. Esc, then Tab, leaves the editor."),
      button("Start over", () => this.#startOver(), "quiet"),
    );
    this.result = h("section.player", { "aria-label": "Result" }, h("div.tabrow", {}, this.tabs.list, this.#status), this.tabs.panels);
    const editor = h("div.editor", {}, head, this.scroller, this.#notice.element, actions);
    this.element = h("div.write-loop", { onkeydown: (event) => this.#key(event) }, editor, this.result);

    channel.compose = () => ({ source: this.#submitted });
    channel.onResponse = ({ error, verdict }) => this.#receive(verdict ?? { status: "ungraded", headline: "Not graded", detail: error, mistakes: [], held: [] });
    channel.onDelay = (delayed) => ((this.#delayed = delayed), this.#refresh());
  }

  #key(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    this.#grade();
  }

  #changed() {
    const { store } = this;
    this.box.set(store.draft);
    if (store.remark) this.#notice.show(store.remark);
    store.remark = "";
    this.#refresh();
  }

  #startOver() {
    const { store, starter } = this;
    if (store.draft === starter) return;
    const before = store.bookmark;
    store.open("start over", { value: { draft: starter } });
    this.#notice.show("Back to the starter code. Yours is in My work.", { action: ["Undo", () => store.open("back to your own", before)] });
  }

  #grade() {
    [this.#submitted, this.#awaited] = [this.box.text, true];
    this.channel.send();
    this.#refresh();
  }

  #receive(verdict) {
    if (!this.channel.settled) return;
    [this.#verdict, this.#awaited] = [verdict, false];
    const at = (line) => line && button(`Line ${line}`, () => this.box.goToLine(line, this.scroller), "link");
    const summary = h("p.message", { "data-tone": verdict.mistakes.length ? "none" : TONES[verdict.status] }, at(verdict.line), verdict.detail);
    const held = verdict.held.length > 0 && h("ul.held", { "aria-label": "Rules that hold" }, verdict.held.map((rule) => h("li", {}, rule)));
    fill(this.#report, verdict.mistakes.map((mistake) => mistakeCard(mistake, at(mistake.line))), summary, held);
    this.tabs.choose("Verdict");
    this.#report.scrollTop = 0;
    this.#refresh();
    // On a narrow screen the verdict is under the code.
    this.result.scrollIntoView({ block: "nearest" });
  }

  #refresh() {
    const verdict = this.#verdict;
    const current = verdict && !this.#awaited && this.box.text === this.#submitted;
    const pending = this.#delayed ? `Waiting for ${this.channel.app.transport.waitingFor}…` : "Grading…";
    setText(this.#status, this.#awaited ? pending : current ? verdict.headline : verdict ? "Changed since it was graded" : "");
    this.#status.dataset.tone = current ? TONES[verdict.status] : "none";
    this.box.markLines(current ? [verdict, ...verdict.mistakes].map(({ line }) => line).filter(Boolean) : []);
  }
}

function rules({ given, steps, observations, limit }) {
  const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
  const rows = observations.map(([when, text]) => h("tr", {}, h("th", { scope: "row" }, when), h("td", {}, h("code", {}, text))));
  return h(
    "div.scroll.task",
    { role: "region", "aria-label": "The rules to implement", tabindex: 0 },
    h("p", {}, prose(given)),
    h("ol", {}, steps.map((step) => h("li", {}, prose(step)))),
    h("table", {}, h("tbody", {}, rows)),
    h("p", {}, prose(limit)),
  );
}

function mistakeCard({ code, rule, message, script, tools, comparison, returned, printed }, lineButton) {
  const literal = (value) => h("code", {}, JSON.stringify(value));
  const given = [
    ["question", literal(script.question)],
    ["max_steps", literal(script.max_steps)],
    ...script.replies.map((reply, index) => [`reply ${index + 1}`, literal(reply)]),
    ...tools.map((note) => ["tool", note]),
  ];
  const cell = (value) =>
    h("td", {}, value ? h("code", {}, value.before, value.marked && h("mark", {}, value.marked), value.after) : h("i", {}, "nothing"));
  const rows = comparison.map(({ label, expected, actual, first_difference: first }) =>
    h(
      first ? "tr.differs" : "tr",
      {},
      h("th", { scope: "row" }, label, first && h("span.unseen", {}, ", the first difference")),
      cell(expected),
      returned && cell(actual),
    ),
  );
  const heads = ["Expected", returned && "Yours"].map((side) => side && h("th", { scope: "col" }, side));
  return h(
    "article.mistake",
    { "data-code": code },
    h("h2", {}, rule),
    h("p.failed", {}, lineButton, message),
    h("p.muted", {}, "The smallest script that shows it:"),
    h("dl", {}, given.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)])),
    h("table", {}, h("thead", {}, h("tr", {}, h("td"), heads)), h("tbody", {}, rows)),
    printed && h("details", {}, h("summary", {}, "What your code printed"), h("pre", {}, printed)),
  );
}
