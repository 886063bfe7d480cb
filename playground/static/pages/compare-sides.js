// Two runs side by side, stepping together: one script under two sets of rules, or a fork.
import { remarksOnFork } from "../bench.js";
import { Channel } from "../channel.js";
import { showDialog } from "../dialogs/dialog.js";
import { button, fill, h, setText } from "../dom.js";
import { valueAt, withValue } from "../draft.js";
import { RulesForm } from "../editor/rules.js";
import { verbatim } from "../highlight.js";
import { Notice } from "../notice.js";
import { clamp } from "../player/phases.js";
import { LoopPicture } from "../player/picture.js";
import { OutcomeLine } from "../player/status.js";
import { Transcript } from "../player/transcript.js";
import { Transport } from "../player/transport.js";
import { Store } from "../my-work/store.js";
import { showProblem } from "./compare-problem.js";

const RULE_KEYS = ["max_steps", "format", "reader", "thoughts", "instructions", "policy", "strategy"];
const PRESET = "policy.preset";
// What each side overrides, by dotted key. Null stands for the preset's own value.
const FIRST_OVERRIDES = [{ [PRESET]: "classic" }, { [PRESET]: "langchain" }];

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export class SideBySide {
  #verdict = h("div.verdict", { role: "status" });
  #seekParting = true;

  /** `source` is "example", "mine" or "fork". */
  constructor(app, source, example, lifetime) {
    const channel = new Channel(app, "compare", lifetime);
    Object.assign(this, { app, channel, source, example, store: Store.working(app.setup) });
    if (source !== "fork") this.overrides = app.store = Store.at(`compare/${source}`, FIRST_OVERRIDES, "settings");
    for (const store of [this.store, this.overrides].filter(Boolean)) {
      store.onChange = (typing) => this.#update(typing);
      lifetime.addEventListener("abort", () => (store.onChange = () => {}));
    }
    this.transport = new Transport((place, moved) => this.sides.forEach((side) => side.view && side.render(place, moved)), lifetime);
    this.sides = ["Left", "Right"].map((name, index) => {
      const onEdit = (...edit) => this.#edit(index, ...edit);
      return new Side(name, app.setup.rules, onEdit, (key) => this.#override(index, key, undefined));
    });
    this.element = h("div.stack", {}, this.transport.element, this.#verdict, h("div.sides", {}, this.sides.map((side) => side.element)));
    channel.compose = () => ({ drafts: this.#drafts(), fork: source === "fork" });
    channel.onResponse = (response) => this.#receive(response);
    this.#update(false);
  }

  get #script() {
    return this.source === "example" ? this.example : this.store.draft;
  }

  #drafts() {
    if (!this.overrides) return [this.store.pinned ?? this.store.draft, this.store.draft];
    const apply = (draft, [key, value]) => withValue(draft, key, value ?? undefined);
    return this.overrides.draft.map((overrides) => Object.entries(overrides).reduce(apply, this.#script));
  }

  /** A setting that is put back to the script's is no override, and follows the script again. */
  #edit(index, key, value, typed) {
    const follows = key !== PRESET && same(value, valueAt(this.#script, key));
    this.#override(index, key, follows ? undefined : (value ?? null), typed);
  }

  #override(index, key, value, typed) {
    const { overrides } = this;
    const { [key]: former, ...others } = overrides.draft[index];
    const draft = overrides.draft.with(index, value === undefined ? others : { ...overrides.draft[index], [key]: value });
    if (typed) overrides.type(`${index} ${key}`, draft);
    else overrides.change("rule", draft);
  }

  #update(typing) {
    this.#drafts().forEach((draft, index) => {
      if (this.overrides) this.sides[index].showRulesOf(draft, Object.keys(this.overrides.draft[index]));
      else this.sides[index].showTitle(["Pinned", "Edited"][index]);
    });
    // The example's tools are ours, so they need nobody's leave.
    this.channel.send({ pause: typing, go: this.source === "example" });
  }

  #receive({ error, sides = [0, 1].map(() => ({ problem: { message: error } })), parting, prompts, cost, writtenBefore }) {
    this.#showVerdict(sides.every(({ view }) => view) && { parting, prompts, cost });
    sides.forEach(({ view, problem }, index) => {
      const side = this.sides[index];
      side.element.classList.toggle("stale", Boolean(problem));
      if (problem) return showProblem(side.notice, problem, this.store, () => this.channel.send({ go: true }));
      const remarks = remarksOnFork(index ? writtenBefore : []);
      if (parting?.step) remarks.set(parting.step - 1, { kind: "parting", text: "The runs part here", under: parting.under });
      side.show(view, remarks);
    });
    const views = this.sides.map((side) => side.view).filter(Boolean);
    if (views.length) this.transport.show(views);
    if (this.#seekParting && this.channel.settled && views.length) {
      this.#seekParting = false;
      this.transport.last();
      for (const side of this.sides) if (parting) side.transcript.revealStep(Math.max(0, parting.step - 1));
    }
  }

  #showVerdict(found) {
    if (same(found, this.found)) return;
    this.found = found;
    if (!found) return fill(this.#verdict);
    const { parting, prompts, cost } = found;
    const lines = [
      parting && button(parting.sentence, () => this.transport.goTo(parting.step - 1), "link", { title: "Go to that step" }),
      prompts && [prompts.sentence, " ", button("Show both prompts", () => this.#showPrompts(prompts), "link")],
      prompts && !parting && "A script does not read its prompts, so the steps are alike. A real model's might not be.",
      cost,
    ].filter(Boolean);
    fill(this.#verdict, (lines.length ? lines : ["These two runs are the same."]).map((line) => h("p", {}, line)));
  }

  #showPrompts({ step, blocks }) {
    const row = ({ note, changed, texts }) =>
      h("tr", {}, note ? h("td.muted", { colspan: 2 }, note) : texts.map((text) => h("td", {}, h("pre", {}, changed && text ? h("mark", {}, verbatim(text)) : verbatim(text)))));
    const heads = this.sides.map((side) => h("th", { scope: "col" }, `${side.name}: ${side.title.textContent}`));
    const table = h("table.prompt-differences", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, blocks.map(row)));
    showDialog(this.app, `What the model is sent at step ${step}`, h("div.scroll", { tabindex: 0 }, table), { wide: true });
  }
}

class Side {
  view = null;
  title = h("b.title");
  notice = new Notice();
  #overrides = h("ul.overrides");
  #picture = new LoopPicture();
  #outcome = new OutcomeLine();

  constructor(name, rules, onEdit, onReset) {
    Object.assign(this, { name, onReset, transcript: new Transcript({ name: `${name} transcript` }) });
    // What a scenario is called, or expects, is no rule.
    const groups = rules.groups.filter(([, [first]]) => RULE_KEYS.includes(first.key.split(".")[0]));
    this.form = new RulesForm({ ...rules, groups }, onEdit);
    this.form.element.hidden = true;
    const attributes = { "aria-expanded": "false", "aria-label": `Change rules on the ${name.toLowerCase()}` };
    this.toggle = button("Change rules", () => this.#toggleRules(), "", attributes);
    this.element = h(
      "section.player",
      { "aria-label": `${name} run` },
      h("div.side-head", {}, this.title, this.#overrides, this.toggle),
      this.form.element,
      this.#picture.element,
      this.notice.element,
      this.transcript.element,
      this.#outcome.element,
    );
  }

  showTitle(title) {
    setText(this.title, title);
    this.toggle.hidden = true;
  }

  /** The preset, then each of the `overridden` keys, with a way back to the script's value. */
  showRulesOf(draft, overridden) {
    this.form.set(draft);
    setText(this.title, this.form.effective(PRESET));
    const chip = (key) => {
      const [name, value] = [key.replace("policy.", "").replace(".name", ""), String(this.form.effective(key) ?? "") || "none"];
      const reset = () => (this.onReset(key), this.toggle.focus());
      return h("li", {}, h("span", { title: value }, `${name}: ${value}`), button("✕", reset, "quiet", { "aria-label": `Reset ${name}` }));
    };
    fill(this.#overrides, overridden.filter((key) => key !== PRESET).map(chip));
  }

  show(view, remarks) {
    this.view = view;
    this.notice.clear();
    this.form.warn(view.ruleWarnings);
    this.transcript.show(view, remarks);
  }

  render(place, moved) {
    const own = clamp(this.view, place);
    this.#picture.render(this.view, own);
    this.#outcome.render(this.view, own, false);
    this.transcript.render(own, moved);
  }

  #toggleRules() {
    const open = this.form.element.hidden;
    this.form.element.hidden = !open;
    this.#picture.element.hidden = open;
    this.toggle.setAttribute("aria-expanded", open);
  }
}
