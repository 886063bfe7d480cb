// Two runs side by side, stepping together: one script under two sets of rules, or a fork.
import { FROM_OUTSIDE, remarksOnFork } from "../bench.js";
import { Channel } from "../channel.js";
import { button, fill, h, select, setText } from "../dom.js";
import { valueAt, withValue } from "../draft.js";
import { RulesForm } from "../editor/rules.js";
import { Notice } from "../notice.js";
import { clamp } from "../player/phases.js";
import { OutcomeLine, PhaseStrip } from "../player/status.js";
import { Transcript } from "../player/transcript.js";
import { Transport } from "../player/transport.js";
import { preferences, setPreference } from "../work/preferences.js";
import { Store } from "../work/store.js";

const RULE_KEYS = ["max_steps", "format", "reader", "thoughts", "instructions", "policy", "strategy"];

export default async function start(root, app, lifetime) {
  const setup = { ...app.setup, ...(await app.requestOnce("compare-setup")) };
  if (!lifetime.aborted) fill(root, new Comparison(app, setup, lifetime).element);
}

class Side {
  view = null;
  title = h("b.title");
  notice = new Notice();
  phases = new PhaseStrip();
  outcome = new OutcomeLine();

  constructor(name, rules, onEdit) {
    this.transcript = new Transcript({ name: `${name} transcript` });
    // What a scenario is called, or expects, is no rule.
    const groups = rules.groups.filter(([, [first]]) => RULE_KEYS.includes(first.key.split(".")[0]));
    this.form = new RulesForm({ ...rules, groups }, onEdit);
    this.form.element.hidden = true;
    const attributes = { "aria-expanded": "false", "aria-label": `Change rules on the ${name.toLowerCase()}` };
    this.toggle = button("Change rules", () => this.showRules(this.form.element.hidden), "", attributes);
    this.element = h(
      "section.player",
      { "aria-label": `${name} run` },
      h("div.side-head", {}, this.title, this.toggle),
      this.form.element,
      this.phases.element,
      this.notice.element,
      this.transcript.element,
      this.outcome.element,
    );
  }

  showRules(open) {
    this.form.element.hidden = !open;
    this.toggle.setAttribute("aria-expanded", open);
  }

  render(place, moved) {
    const own = clamp(this.view, place);
    this.transcript.render(own, moved);
    this.phases.render(this.view, own, false);
    this.outcome.render(this.view, own, false);
  }
}

class Comparison {
  #verdict = button("", () => this.#goToParting(), "link");

  constructor(app, setup, lifetime) {
    const channel = new Channel(app, "compare", lifetime);
    Object.assign(this, { app, channel, setup, store: Store.working(setup) });
    this.store.onChange = () => this.#changed(false);
    lifetime.addEventListener("abort", () => (this.store.onChange = this.changes.onChange = () => {}));
    this.transport = new Transport((place, moved) => this.sides.forEach((s) => s.view && s.render(place, moved)), lifetime);
    this.sides = ["Left", "Right"].map((name, index) => new Side(name, setup.rules, (...edit) => this.#edit(index, ...edit)));
    const sources = [
      ["example", `Two sets of rules: ${setup.example.title}`],
      ["mine", "Two sets of rules: my Playground scenario"],
      this.store.pinned && ["fork", "Fork: the pinned run and my edits"],
    ];
    this.source = select(sources.filter(Boolean), { "aria-label": "What to compare", onchange: () => this.#pick() });
    this.element = h(
      "div.compare",
      {},
      h("div.compare-head", {}, this.source, this.transport.element),
      h("div.verdict", { role: "status" }, this.#verdict),
      h("div.sides", {}, this.sides.map((side) => side.element)),
    );
    channel.compose = () => ({ drafts: this.#drafts(), fork: this.#isFork });
    channel.onResponse = (response) => this.#receive(response);
    this.source.value = ["example", "mine"].find((name) => `#${name}` === location.hash) ?? (this.store.pinned ? "fork" : (preferences().compare ?? "example"));
    this.#choose();
  }

  get #isFork() {
    return this.source.value === "fork";
  }

  get #script() {
    return this.source.value === "example" ? this.setup.example : this.store.draft;
  }

  /** Each side is the script, with the settings that were changed on that side. */
  #drafts() {
    if (this.#isFork) return [this.store.pinned ?? this.store.draft, this.store.draft];
    const apply = (draft, [key, value]) => withValue(draft, key, value ?? undefined);
    return this.changes.draft.map((changes) => Object.entries(changes).reduce(apply, this.#script));
  }

  #pick() {
    history.replaceState(null, "", location.pathname);
    if (!this.#isFork) setPreference("compare", this.source.value);
    this.#choose();
  }

  #choose() {
    const source = this.source.value;
    const presets = [{ "policy.preset": "classic" }, { "policy.preset": "langchain" }];
    if (this.changes) this.changes.onChange = () => {};
    this.changes = this.app.store = Store.at(`compare/${source}`, presets, "settings");
    this.changes.onChange = (typing) => this.#changed(typing);
    this.seekParting = true;
    this.#refresh();
    this.channel.send({ go: source === "example" });
  }

  #edit(index, key, value, typed) {
    const { changes } = this;
    const draft = changes.draft.with(index, { ...changes.draft[index], [key]: value ?? null });
    if (typed) changes.type(`${index} ${key}`, draft);
    else changes.change("rule", draft);
  }

  #changed(typing) {
    this.#refresh();
    this.channel.send({ pause: typing });
  }

  #refresh() {
    const drafts = this.#drafts();
    this.sides.forEach((side, index) => {
      side.toggle.hidden = this.#isFork;
      if (this.#isFork) side.showRules(false);
      side.form.set(drafts[index]);
      setText(side.title, this.#isFork ? ["Pinned", "Edited"][index] : this.#describe(drafts[index], drafts[1 - index]));
    });
  }

  /** The preset, and each setting in which this side differs from the other. */
  #describe(draft, other) {
    const preset = draft.policy?.preset ?? "classic";
    const defaults = this.setup.rules.defaults[preset];
    const differs = (key) => JSON.stringify(valueAt(draft, key)) !== JSON.stringify(valueAt(other, key));
    const settings = Object.keys(defaults)
      .filter((key) => key !== "policy.preset" && valueAt(draft, key) != null && differs(key))
      .map((key) => `${key.replace("policy.", "")}: ${valueAt(draft, key)}`);
    return [preset, ...settings].join(" · ");
  }

  #receive({ error, sides = [0, 1].map(() => ({ problem: { message: error } })), parting, writtenBefore }) {
    this.parting = parting;
    const verdict = parting
      ? `First difference, ${parting.step ? `at step ${parting.step}` : "before any step"}: ${parting.cause}.`
      : "These two runs are the same.";
    setText(this.#verdict, sides.every(({ view }) => view) ? verdict : "");
    sides.forEach(({ view, problem }, index) => {
      const side = this.sides[index];
      side.element.classList.toggle("stale", Boolean(problem));
      if (problem) return this.#showProblem(side, problem);
      side.notice.clear();
      const remarks = remarksOnFork(index ? writtenBefore : []);
      if (parting) remarks.set(Math.max(0, parting.step - 1), { kind: "parting", text: "The runs part here", afterReply: parting.after_reply });
      side.view = view;
      side.transcript.show(view, remarks);
    });
    const views = this.sides.map((side) => side.view).filter(Boolean);
    if (views.length) this.transport.show(views);
    if (this.seekParting && this.channel.settled && views.length) {
      this.seekParting = false;
      this.transport.last();
      for (const side of this.sides) if (parting) side.transcript.revealStep(Math.max(0, parting.step - 1));
    }
  }

  #showProblem(side, { kind, message, line }) {
    const run = () => this.channel.send({ go: true });
    const why = this.store.foreign ? FROM_OUTSIDE : message;
    if (kind === "consent") side.notice.show(why, { tone: "warn", lasting: true, action: ["Run the tools", run] });
    else side.notice.show(line ? `Tool code, line ${line}: ${message}` : message, { tone: "bad", lasting: true });
  }

  #goToParting() {
    if (this.parting) this.transport.goTo(this.parting.step - 1);
  }
}
