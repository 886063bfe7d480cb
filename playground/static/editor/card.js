// One reply of the script: its text, its rules if it is reactive, and what became of it.
import { button, fill, h, select, setText } from "../dom.js";
import { withValue } from "../draft.js";
import { menuButton } from "./menu.js";
import { ReplyBox } from "./replybox.js";

const SUBJECTS = [["observation", "the last observation"], ["reply", "the previous reply"], ["prompt", "the whole prompt"]];
const TESTS = [["contains", "contains"], ["matches", "matches"]];

export class Card {
  #entry;
  #chat;
  #rows = [];
  #rules = h("div.rules-of-reply");
  #otherwise = h("div.muted.otherwise", {}, "Otherwise");
  #cause = h("span.cause");

  /** `script` is the list that this card belongs to, which carries out every change. */
  constructor(index, script) {
    const number = index + 1;
    this.index = index;
    this.script = script;
    this.badge = h("span.badge");
    this.box = this.#replyBox(`Reply ${number}`, `step ${number}`, (text, label) => this.#type(this.#reactive ? "default" : "", text, label));
    const caret = h("span", { "aria-hidden": "true" }, " ▾");
    this.element = h(
      "div.card",
      {},
      h(
        "div.head",
        {},
        h("b", {}, `Reply ${number}`),
        this.badge,
        this.#cause,
        menuButton(["Break it", caret], () => script.breakMenu(index), { "aria-label": `Break it: step ${number}` }),
        menuButton("⋯", () => script.cardMenu(index), { "aria-label": `More for step ${number}` }),
      ),
      this.#rules,
      this.#otherwise,
      this.box.element,
    );
  }

  get #reactive() {
    return typeof this.#entry !== "string";
  }

  /** The box whose text the run used, and its key within the entry. */
  get active() {
    const rule = this.#rows[this.fired];
    if (rule) return { box: rule.box, key: `rules.${this.fired}.reply` };
    return { box: this.box, key: this.#reactive ? "default" : "" };
  }

  get boxes() {
    return [this.box, ...this.#rows.map((row) => row.box)];
  }

  /** In a `chat` format, a reply is a message that may hold calls. */
  set(entry, chat) {
    if (entry === this.#entry && chat === this.#chat) return;
    [this.#entry, this.#chat] = [entry, chat];
    const rules = entry.rules ?? [];
    if (rules.length !== this.#rows.length) {
      this.#rows = rules.map((_, nth) => this.#ruleRow(nth));
      fill(this.#rules, this.#rows.map((row) => row.element));
    }
    rules.forEach((rule, nth) => this.#rows[nth].set(rule, chat));
    this.#otherwise.hidden = !rules.length;
    this.box.set(entry.default ?? entry, chat);
  }

  /** `step` is undefined if the run never got here. `concealed` hides what became of it. */
  annotate(step, { concealed, current, writtenBefore }) {
    const state = [step, concealed, current, writtenBefore, this.#entry];
    if (state.every((value, index) => value === this.state?.[index])) return;
    this.state = state;
    const reply = step?.pieces[0];
    const findings = (!concealed && step?.findings) || [];
    this.fired = Number(step?.note?.match(/^Rule (\d+)/)?.[1] ?? 0) - 1;
    this.element.classList.toggle("current", current);
    this.badge.hidden = concealed;
    this.badge.dataset.tone = reply ? step.tone : "none";
    setText(this.badge, reply ? step.badge : "not reached");
    setText(this.#cause, writtenBefore ? "written before the edit" : (findings[0]?.title ?? ""));
    this.#cause.classList.toggle("always", writtenBefore);
    this.#rows.forEach((row, nth) => row.setFired(!concealed && nth === this.fired));
    setText(this.#otherwise, reply && !concealed && this.fired < 0 ? "Otherwise (used)" : "Otherwise");
    for (const box of this.boxes) {
      // Underlines belong to the text that was run, and the box may have moved on since.
      const same = box === this.active.box && reply && box.text === reply.text + (step.cut ?? "");
      box.mark(same && !concealed ? reply : null, findings);
    }
  }

  #replyBox(label, place, onInput) {
    return new ReplyBox(label, place, onInput, () => this.script.starter);
  }

  #type(key, value, label) {
    if (label) this.script.replace(label, this.index, key, value);
    else this.script.type(this.index, key, value);
  }

  #ruleRow(nth) {
    const name = `rule ${nth + 1} of step ${this.index + 1}`;
    const report = (_, label) => {
      const rule = { when: subject.value, [test.value]: pattern.value, reply: box.text };
      this.#type(`rules.${nth}`, rule, label);
    };
    const subject = select(SUBJECTS, { "aria-label": `What ${name} looks at`, onchange: report });
    const test = select(TESTS, { "aria-label": `Test of ${name}`, onchange: report });
    const pattern = h("input.mono", { "aria-label": `Pattern of ${name}`, oninput: report });
    const box = this.#replyBox(`Text of ${name}`, name, report);
    const fired = h("span.badge", { "data-tone": "good", hidden: true }, "fired");
    const remove = () => {
      const rules = this.#entry.rules.toSpliced(nth, 1);
      const entry = rules.length ? withValue(this.#entry, "rules", rules) : this.#entry.default;
      this.script.replace("delete rule", this.index, "", entry);
    };
    const removeButton = button("✕", remove, "quiet", { "aria-label": `Delete ${name}` });
    return {
      box,
      element: h("div.rule", {}, h("div.test", {}, "If", subject, test, pattern, fired, removeButton), box.element),
      setFired: (yes) => (fired.hidden = !yes),
      set(rule, chat) {
        subject.value = rule.when ?? "observation";
        test.value = rule.matches == null ? "contains" : "matches";
        if (pattern.value !== rule[test.value]) pattern.value = rule[test.value];
        box.set(rule.reply, chat);
      },
    };
  }
}
