// The Prompt page: write a prompt from the scenario's tools, or check one from anywhere.
import { Channel } from "../channel.js";
import { copyButton } from "../clipboard.js";
import { button, count, fill, h, setText } from "../dom.js";
import { withValue } from "../draft.js";
import { RulesForm } from "../editor/rules.js";
import { TextBox } from "../editor/textbox.js";
import { findingMarks, verbatim } from "../highlight.js";
import { Notice } from "../notice.js";
import { Tabs } from "../tabs.js";
import { Store } from "../my-work/store.js";

const EXAMPLES_WAIT = "An example's tools reach outside the sandbox. Run them only if you have read their code.";
const MOST_EXAMPLES = 6;
const [WRITE, CHECK] = ["Write a prompt", "Check a prompt"];

export default async function start(root, app, lifetime) {
  const { form } = await app.requestOnce("prompt-setup");
  if (!lifetime.aborted) fill(root, new PromptPage(app, form, lifetime).element);
}

class PromptPage {
  #notice = new Notice();
  #tools = h("p.muted");
  #examples = h("div.examples");
  #prompt = h("textarea.mono.written", { readonly: true, "aria-label": "The prompt", spellcheck: "false" });
  #ownFindings = h("div.own-findings");
  #findings = h("div.scroll", { role: "region", "aria-label": "What the check found", tabindex: 0 });
  #verdict = h("b.grow", { role: "status" });

  constructor(app, form, lifetime) {
    const channel = new Channel(app, "prompt", lifetime);
    Object.assign(this, { app, channel, lifetime, store: Store.working(app.setup) });
    this.settings = app.store = Store.at("prompt", { answers: form.starter, examples: [], pasted: "" }, "settings");
    this.settings.onChange = this.store.onChange = (typing) => (this.#refresh(), channel.send({ pause: typing }));
    lifetime.addEventListener("abort", () => (this.settings.onChange = this.store.onChange = () => {}));
    this.form = new RulesForm(form, (key, value, typed) => this.#change(`answers.${key}`, value, typed));
    this.form.element.prepend(this.#tools);
    this.form.element.append(this.#examples);
    this.pasted = new TextBox("Prompt to check", (text) => this.#change("pasted", text, true));
    this.pasted.input.placeholder = "Paste a ReAct prompt here.";
    this.pasted.element.classList.add("pasted");

    const use = button("Use in the Playground", () => this.#useWritten(), "", { title: "As the instructions for a live model" });
    this.actions = h("div.buttons", {}, h("b.grow", {}, "The prompt"), use, copyButton(this.#prompt));
    const write = h("section.player", { "aria-label": "Result" }, this.actions, this.#notice.element, this.#prompt, this.#ownFindings);
    this.usePasted = button("Use this prompt", () => this.#usePasted(), "", { title: "As the Playground's instructions" });
    const check = h("section.player", { "aria-label": "Findings" }, h("div.buttons", {}, this.#verdict, this.usePasted), this.#findings);
    const tabs = new Tabs("What to do", {
      [WRITE]: h("div.halves", {}, this.form.element, write),
      [CHECK]: h("div.halves.even", {}, h("div.scroll", {}, this.pasted.element), check),
    });
    if (location.hash === "#check") tabs.choose(CHECK);
    tabs.onChoose = (label) => history.replaceState(null, "", location.pathname + location.search + (label === CHECK ? "#check" : ""));
    this.element = h("div.prompt-page", {}, h("div.tabrow", {}, tabs.list), tabs.panels);

    channel.compose = () => ({ ...this.work, draft: this.store.draft });
    channel.onResponse = ({ error, written = { problem: { message: error } }, checked = written }) => (this.#showWritten(written), this.#showChecked(checked));
    this.#refresh();
    channel.send();
  }

  /** Until they are chosen here, the format and the thoughts are the scenario's. */
  get work() {
    const { format = "classic", thoughts = "dense" } = this.store.draft;
    const { draft } = this.settings;
    return { ...draft, answers: { format, thoughts, ...draft.answers } };
  }

  #change(key, value, typed) {
    const draft = withValue(this.settings.draft, key, value);
    if (typed) this.settings.type(key, draft);
    else this.settings.change("choice", draft);
  }

  #refresh() {
    const { answers, examples, pasted } = this.work;
    this.form.set(answers);
    this.pasted.set(pasted);
    this.usePasted.hidden = !pasted.trim();
    if (examples === this.shownExamples) return;
    this.shownExamples = examples;
    const remove = (index) => () => this.#change("examples", examples.toSpliced(index, 1));
    const add = () => this.#change("examples", [...examples, this.store.draft]);
    fill(
      this.#examples,
      h("p", {}, `Worked examples (${examples.length} of ${MOST_EXAMPLES})`),
      examples.map((draft, index) =>
        h("div.buttons", {}, h("span.grow.muted", {}, draft.question), button("Remove", remove(index), "quiet")),
      ),
      examples.length < MOST_EXAMPLES && button("Add the Playground's current run", add),
    );
  }

  #showWritten({ tools, prompt, findings, problem }) {
    const names = tools?.length ? tools.join(", ") : "none";
    setText(this.#tools, `Tools, from your scenario on the Playground page: ${names}`);
    const run = () => this.channel.send({ go: true });
    const action = problem?.kind === "consent" ? ["Run the tools", run] : null;
    if (problem) this.#notice.show(action ? EXAMPLES_WAIT : problem.message, { tone: "bad", lasting: true, action });
    else this.#notice.clear();
    if (this.#prompt.value !== (prompt ?? "")) this.#prompt.value = prompt ?? "";
    for (const each of this.actions.querySelectorAll("button")) each.hidden = !prompt;
    fill(this.#ownFindings, (findings ?? []).map(findingCard));
  }

  #showChecked({ findings, problem, instructions, unfilled, format }) {
    this.filled = { instructions, unfilled, format };
    if (!this.channel.settled) return;
    const verdict = findings && (findings.length ? count(findings.length, "finding") : "No findings");
    setText(this.#verdict, problem?.message ?? verdict ?? "Nothing to check yet");
    fill(this.#findings, (findings ?? []).map(findingCard));
    const spans = (findings ?? []).map(({ span }) => span).filter((span) => span && span[0] < span[1]);
    this.pasted.mark(findingMarks(this.pasted.text, [{ spans }]));
  }

  async #useWritten() {
    await this.channel.settle();
    const { format, thoughts } = this.work.answers;
    // A second click, made while the first waited, finds the page gone.
    if (this.#prompt.value && !this.lifetime.aborted) this.#use({ instructions: this.#prompt.value, format, thoughts });
  }

  async #usePasted() {
    await this.channel.settle();
    const { instructions, unfilled, format } = this.filled ?? {};
    if (!instructions || this.lifetime.aborted) return;
    const filled = instructions === this.pasted.text ? "" : " The template was filled in from the scenario.";
    const left = unfilled.length ? ` Nothing fills in ${unfilled.slice(0, 5).join(", ")}: edit the instructions under Rules.` : "";
    const kept = format ? "" : ` The format is still ${this.store.draft.format ?? "classic"}: if the prompt asks for another, choose it under Rules.`;
    this.#use({ instructions, ...(format && { format }) }, filled + left + kept);
  }

  #use(keys, more = "") {
    const { store } = this;
    const former = store.draft.format ?? "classic";
    store.change("use prompt", { ...store.draft, ...keys });
    store.remark = `The prompt is now this scenario's instructions: see What the model sees.${more}`;
    if (keys.format && keys.format !== former) store.remark += ` The format is now ${keys.format}.`;
    this.app.navigate("");
  }
}

function findingCard({ code, line, column, evidence, message, remedy }) {
  return h(
    "details.finding",
    { open: true, "data-code": code },
    h("summary", {}, h("b", {}, code), h("span.code", {}, `line ${line}, column ${column}`)),
    evidence && h("blockquote", {}, verbatim(evidence)),
    h("p", {}, message),
    h("p.advice", {}, remedy),
  );
}
