// One script under every preset, as a table. A cell opens its run, under the row that it is in.
import { Channel } from "../channel.js";
import { button, fill, h, reveal, setText } from "../dom.js";
import { nameOf } from "../draft.js";
import { Notice } from "../notice.js";
import { OutcomeLine } from "../player/status.js";
import { Transcript } from "../player/transcript.js";
import { Transport } from "../player/transport.js";
import { preferences, setPreference } from "../my-work/preferences.js";
import { Store } from "../my-work/store.js";
import { showProblem } from "./compare-problem.js";

const LEGEND = { good: "The model is told, and can recover", warn: "The run stops, and your program is told", bad: "Nobody is told" };
// Where a column goes past what was proved.
const BEYOND_TEXT = "langchain is AgentExecutor with its ReAct agent, which reads text. Here its rules are applied to native calls; its tool-calling agent does otherwise.";
const beyondNative = (format) => `The last three read native calls only. Here their rules are applied to ${format} replies, and a malformed one counts as a broken call.`;

export class PresetTable {
  #notice = new Notice();
  #table = h("table.presets", { "aria-label": "What each preset does" });
  #frame = h("div.scroll", {}, this.#table);
  #notes = h("div.table-notes");
  #ownRules = h("input", { type: "checkbox", onchange: () => this.#toggleOwnRules() });
  #cell = {};
  #drawn;

  /** `script` is "faults", "twice" or "mine". `onOpen(row, preset)` gets nothing for the whole table. */
  constructor(app, script, onOpen, lifetime) {
    const [store, mine] = [Store.working(app.setup), script === "mine"];
    const channel = new Channel(app, mine ? "preset-script" : "preset-faults", lifetime);
    Object.assign(this, { store, script, channel, onOpen, run: new OpenRun(app, () => onOpen(), lifetime) });
    this.element = h("div.stack.preset-table", {}, this.#notice.element, this.#frame, this.#notes, this.run.element);
    this.#ownRules.checked = preferences().presetsKeepRules === true;
    this.#notice.show("Running the script under each preset…", { lasting: true });
    channel.compose = () => {
      const { row, preset } = this.#cell;
      return mine ? { draft: store.draft, own_rules: this.#ownRules.checked, preset } : { twice: script === "twice", row, preset };
    };
    channel.onResponse = (response) => channel.settled && this.#receive(response);
    store.onChange = (typing) => mine && channel.send({ pause: typing });
    lifetime.addEventListener("abort", () => (store.onChange = () => {}));
    const closes = ({ key, target }) => key === "Escape" && this.#cell.preset && !target.closest("dialog, [role=menu]");
    document.addEventListener("keydown", (event) => closes(event) && onOpen(), { signal: lifetime });
  }

  /** Show that cell's run, or with none the whole table. */
  open(row, preset) {
    this.#cell = { row, preset };
    if (!preset && this.#drawn) this.#showRun(null);
    else this.channel.send();
  }

  #toggleOwnRules() {
    setPreference("presetsKeepRules", this.#ownRules.checked);
    this.channel.send();
  }

  #receive({ error, problem = error && { message: error }, run, ...table }) {
    this.#frame.hidden = Boolean(problem);
    if (problem) {
      this.#notes.hidden = this.run.element.hidden = true;
      return showProblem(this.#notice, problem, this.store, () => this.channel.send({ go: true }));
    }
    this.#notice.clear();
    // Drawing the same table again would drop the keyboard's focus.
    if (JSON.stringify(table) !== JSON.stringify(this.#drawn)) this.#draw(table);
    this.#showRun(run);
  }

  #draw(table) {
    const { columns, rows } = (this.#drawn = table);
    const corner = { faults: "The model…", twice: "Twice running, the model…" }[this.script] ?? nameOf(this.store.draft);
    const head = ({ preset, standsFor, proof }) => h("th", { scope: "col" }, h("b", {}, preset), h("span", {}, standsFor), h("small", {}, proof));
    const line = ({ name, label, cells }) =>
      h("tr", { "data-row": name }, h("th", { scope: "row" }, label), cells.map((cell, index) => this.#drawCell(name, columns[index].preset, cell)));
    fill(this.#table, h("thead", {}, h("tr", {}, h("th", { scope: "col" }, corner), columns.map(head))), h("tbody", {}, rows.map(line)));
    this.#drawNotes(table);
  }

  #drawCell(row, preset, cell) {
    if (!cell) return h("td.over", { "data-preset": preset }, "The run is over");
    const { tone, headline, detail, quoted } = cell;
    // An exception's name may break between its words.
    const words = headline.split(/(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, h("wbr")]);
    const content = [h("b", {}, words), " ", h(quoted ? "q" : "span", {}, detail)];
    return h("td", { "data-preset": preset }, button(content, () => this.onOpen(row, preset), "", { "data-tone": tone, title: detail }));
  }

  #drawNotes({ overrides, textFormat }) {
    const focused = this.#ownRules === document.activeElement;
    fill(
      this.#notes,
      h("p.tones", {}, Object.entries(LEGEND).map(([tone, words]) => h("span.badge", { "data-tone": tone }, words)), h("span.muted", {}, "Click a cell to step through its run.")),
      h("p.muted", {}, textFormat ? beyondNative(textFormat) : BEYOND_TEXT),
      overrides?.length > 0 && h("label.check", {}, this.#ownRules, `Use my scenario's ${overrides.join(", ")} in place of each preset's`),
    );
    if (focused) this.#ownRules.focus();
  }

  #showRun(run) {
    const { row, preset } = this.#cell;
    const { columns, rows } = this.#drawn;
    const column = columns.findIndex((each) => each.preset === preset);
    const cell = run && rows.find(({ name }) => name === row)?.cells[column];
    const before = this.#table.querySelector("[aria-current]");
    before?.removeAttribute("aria-current");
    for (const line of this.#table.tBodies[0].rows) {
      line.hidden = Boolean(cell) && line.dataset.row !== row;
      if (cell && !line.hidden) line.cells[column + 1].firstChild.setAttribute("aria-current", true);
    }
    this.element.classList.toggle("run-open", Boolean(cell));
    this.#notes.hidden = Boolean(cell);
    this.run.element.hidden = !cell;
    if (cell) this.run.show(run, preset, cell.step);
    else before?.focus();
    if (cell && !before) reveal(this.element.closest("main"), this.#frame);
  }
}

class OpenRun {
  #title = h("b.title");
  #transcript = new Transcript();
  #outcome = new OutcomeLine();

  constructor(app, onClose, lifetime) {
    this.app = app;
    this.transport = new Transport((place, moved) => this.#render(place, moved), lifetime);
    const actions = [button("Edit in the Playground", () => this.#edit()), button("Whole table", onClose, "", { title: "Esc" })];
    const head = h("div.side-head", {}, this.#title, this.transport.element, actions);
    this.element = h("section.player", { "aria-label": "The run", hidden: true }, head, this.#transcript.element, this.#outcome.element);
  }

  show({ view, draft }, preset, step) {
    Object.assign(this, { view, draft });
    setText(this.#title, preset);
    this.#transcript.show(view);
    this.transport.show([view]);
    this.transport.goTo(step - 1);
    this.#transcript.revealStep(step - 1);
  }

  #render(place, moved) {
    this.#outcome.render(this.view, place, false);
    this.#transcript.render(place, moved);
  }

  /** As a piece of its own, so that the visitor's scenario keeps its rules. */
  #edit() {
    Store.working(this.app.setup).open("open", { value: { draft: this.draft } });
    this.app.navigate("");
  }
}
