// The results that an imported log recorded, to edit, to add to and to replace with code.
import { button, fill, h, select } from "../dom.js";
import { withValue } from "../draft.js";
import { Notice } from "../notice.js";
import { TextBox } from "./textbox.js";

const AT_ONCE = 100;
const OUTCOMES = [["auto", "As it reads"], ["ok", "Success"], ["error", "Error"], ["raised", "Exception"]];

const callOf = ({ tool, arguments: given, input = "" }) => `${tool}(${given ?? JSON.stringify(input)})`;

export class RecordedResults {
  element = h("div.recorded");
  /** Stands over the transcript while the run makes a call that the log has no result for. */
  offer = new Notice();
  #cards = [];
  #shape = "";
  #shown = AT_ONCE;

  constructor(bench, codeBox) {
    Object.assign(this, { bench, codeBox });
  }

  set({ recorded = [] }) {
    const shown = recorded.slice(0, this.#shown);
    const shape = JSON.stringify([recorded.length, shown.map(callOf)]);
    if (shape !== this.#shape) this.#build(shown, recorded);
    this.#shape = shape;
    shown.forEach(({ observation = "", error, status = "ok" }, index) => {
      this.#cards[index].box.set(observation);
      this.#cards[index].outcome.value = error ? "raised" : status;
    });
  }

  /** `missing` is {step, entry, index}: the call, and its place if the log has it with no result. */
  offerResult(missing) {
    this.missing = missing;
    if (!missing) return this.offer.clear();
    const text = `The log has no result for step ${missing.step}'s call of ${missing.entry.tool}.`;
    this.offer.show(text, { lasting: true, action: ["Give it a result", () => this.#add(this.missing)] });
  }

  #add({ entry, index }) {
    const { store, editor } = this.bench;
    const place = index ?? store.draft.recorded?.length ?? 0;
    const recorded = (store.draft.recorded ?? []).toSpliced(place, 1, { ...entry, observation: "", status: "auto" });
    this.#shown = Math.max(this.#shown, place + 1);
    this.offer.clear();
    store.change("add result", { ...store.draft, recorded });
    editor.tabs.choose("Tools");
    this.#cards[place].box.input.focus();
  }

  #edited(index, change) {
    const { draft } = this.bench.store;
    const { error, ...entry } = draft.recorded[index];
    return withValue(draft, `recorded.${index}`, { ...entry, ...change });
  }

  #card(entry, index) {
    const store = () => this.bench.store;
    const title = `Result ${index + 1}: ${callOf(entry)}`;
    // The log's flag was about the log's text. A choice made here is about the visitor's own.
    let chosen = null;
    const as = (value) => (value === "raised" ? { error: entry.error ?? "Exception" } : { status: value });
    const box = new TextBox(title, (observation) => store().type(`recorded.${index}`, this.#edited(index, { observation, ...as(chosen === outcome.value ? chosen : "auto") })));
    const choose = () => store().change("result", this.#edited(index, as((chosen = outcome.value))));
    const outcome = select(OUTCOMES, { "aria-label": `Result ${index + 1} counts as`, onchange: choose });
    return { box, outcome, element: h("div.card", {}, h("div.head", {}, h("b.title", {}, title), outcome), box.element) };
  }

  #build(shown, recorded) {
    this.#cards = shown.map((entry, index) => this.#card(entry, index));
    if (!shown.length) return fill(this.element);
    const firsts = new Map(recorded.toReversed().map((call) => [call.tool, call]));
    const replaceable = [...firsts.values()].filter((call) => /^[A-Za-z]\w*$/.test(call.tool));
    const showMore = () => ((this.#shown += AT_ONCE), this.set(this.bench.store.draft), this.#cards[shown.length].box.input.focus());
    fill(
      this.element,
      h("p", {}, h("b", {}, "Recorded results. "), "These replay the log, unless the code above has a function of the same name."),
      h("div.buttons", {}, replaceable.map((call) => button(`Replace ${call.tool} with code`, () => this.#writeStub(call)))),
      this.#cards.map((card) => card.element),
      recorded.length > shown.length && button("Show more results", showMore),
    );
  }

  #writeStub({ tool, arguments: given }) {
    const { store } = this.bench;
    const source = store.draft.tools ?? "";
    if (!source.includes(`def ${tool}(`)) {
      const parameters = given ? Object.keys(JSON.parse(given)).join(", ") : "query";
      const stub = `def ${tool}(${parameters}):\n    """Say what it takes and what it returns."""\n    return "Write the real tool here."\n`;
      store.change(`replace ${tool}`, withValue(store.draft, "tools", (source && `${source.trimEnd()}\n\n\n`) + stub));
    }
    this.codeBox.input.focus();
  }
}
