// The runs of an imported log, to sort, filter and pick from.
import { download } from "../bytes.js";
import { button, count, fill, h, setText } from "../dom.js";
import { labelled } from "./dialog.js";

const MOST_ROWS = 500;
const EXPORTED_AT_ONCE = 100;
const NO_FINDINGS = "no findings";
// What each column sorts by. The first click on a count puts the most on top.
const COLUMNS = {
  Run: (row) => row.number,
  Question: (row) => row.question,
  Steps: (row) => -row.steps,
  Outcome: (row) => `${row.verdict ?? ""} ${row.outcome}`,
  Findings: (row) => `${String(99 - row.findings.length)} ${row.findings.toSorted()}`,
};
const COUNTS = ["Steps", "Findings"];
const { compare } = new Intl.Collator(undefined, { numeric: true });

const tagsOf = ({ verdict, findings }) => [...(verdict ? [verdict] : []), ...(findings.length ? findings : [NO_FINDINGS])];

/** It outlives the dialog, so that the next run is picked from the list as it was left. */
export class RunList {
  #sort = { by: "Run", sign: 1 };
  #words = h("input", { type: "search", oninput: () => this.#render() });
  #filters = h("div.filters", { role: "group", "aria-label": "Only runs with" }, h("span.muted", {}, "Only runs with"));
  #tags = new Map();
  #lines = new Map();
  #body = h("tbody");
  #status = h("p.muted", { role: "status" });
  #save = button("", () => this.#export());

  constructor(log) {
    const { runs, readAs, notes, setAside, setAsideCount } = (this.log = log);
    this.heads = Object.keys(COLUMNS).map((title) => h("th", { scope: "col" }, button(title, () => this.#sortBy(title), "link")));
    const folded = (title, lines) => lines.length > 0 && h("details", {}, h("summary", {}, title), h("pre.aside-lines", { tabindex: 0 }, lines.join("\n")));
    this.element = h(
      "div.log",
      {},
      h("p", {}, h("b", {}, count(runs, "run")), h("span.muted", {}, ` · ${readAs}`)),
      folded(`Guessed or missing: ${count(notes.length, "note")}`, notes),
      folded(`Set aside, as no part of a run: ${count(setAsideCount, "line")}`, [...setAside, ...(setAsideCount > setAside.length ? ["…"] : [])]),
      runs > 1 && [labelled("Find in the title or question", this.#words), this.#filters],
      h("div.runs", {}, h("table", {}, h("thead", {}, h("tr", {}, this.heads)), this.#body)),
      runs > 1 && h("div.buttons.ends", {}, this.#status, this.#save),
    );
  }

  /** `ask(message)` puts a message about this log to the engine, which gives its rows a few at a time. */
  async show(ask, onPick) {
    Object.assign(this, { ask, onPick });
    const { rows, runs } = this.log;
    this.#render();
    while (rows.length < runs) {
      const known = rows.length;
      const answer = await ask({ kind: "log-rows", known });
      if (!answer.rows) return;
      if (rows.length === known) rows.push(...answer.rows);
      this.#render();
    }
  }

  #sortBy(by) {
    this.#sort = { by, sign: by === this.#sort.by ? -this.#sort.sign : 1 };
    this.#render();
    this.#body.closest(".runs").scrollTop = 0;
  }

  #matching() {
    const words = this.#words.value.toLowerCase();
    const wanted = [...this.#tags].filter(([, { box }]) => box.checked).map(([tag]) => tag);
    const [key, { sign }] = [COLUMNS[this.#sort.by], this.#sort];
    return this.log.rows
      .filter((row) => `${row.title} ${row.question}`.toLowerCase().includes(words) && wanted.every((tag) => tagsOf(row).includes(tag)))
      .map((row) => [key(row), row])
      .sort(([one], [other]) => sign * (typeof one === "number" ? one - other : compare(one, other)))
      .map(([, row]) => row);
  }

  #render() {
    const { rows, runs } = this.log;
    const found = this.#matching();
    const lines = found.slice(0, MOST_ROWS).map((row) => this.#line(row));
    // Rows that arrive must not take a button away in the middle of a click.
    lines.forEach((line, place) => this.#body.children[place] === line || this.#body.insertBefore(line, this.#body.children[place] ?? null));
    while (this.#body.children.length > lines.length) this.#body.lastChild.remove();
    const { by, sign } = this.#sort;
    for (const head of this.heads) head.ariaSort = head.textContent !== by ? null : sign > 0 !== COUNTS.includes(by) ? "ascending" : "descending";
    this.#renderFilters(found);
    const shown = found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${count(found.length, "run")}. Sort or filter to find the others.` : found.length ? "" : "No run matches.";
    setText(this.#status, rows.length < runs ? `Read ${rows.length.toLocaleString("en")} of ${count(runs, "run")}…` : shown);
    setText(this.#save, `Save ${count(found.length, "run")} as chat JSON Lines`);
    this.#save.hidden = rows.length < runs || !found.length;
  }

  #renderFilters(found) {
    const counts = Object.groupBy(found.flatMap(tagsOf), (tag) => tag);
    for (const tag of [...new Set(this.log.rows.flatMap(tagsOf))].sort()) {
      if (!this.#tags.has(tag)) {
        const [box, words] = [h("input", { type: "checkbox", onchange: () => this.#render() }), h("span")];
        this.#tags.set(tag, { box, words });
        this.#filters.append(h("label.check", {}, box, words));
      }
      setText(this.#tags.get(tag).words, `${tag} (${(counts[tag]?.length ?? 0).toLocaleString("en")})`);
    }
  }

  #line({ number, question, turns, steps, outcome, tone, verdict, findings }) {
    if (this.#lines.has(number)) return this.#lines.get(number);
    const pick = async () => {
      const { draft } = await this.ask({ kind: "log-run", number });
      if (draft) this.onPick(draft);
    };
    const line = h(
      "tr",
      {},
      h("td", {}, button(`Open ${number}`, pick, "link")),
      h("td", {}, h("span.brief", {}, question)),
      h("td", {}, count(steps, "step"), turns > 1 && h("p.muted", {}, `${turns} turns`)),
      h("td", { "data-tone": tone }, h("span.brief", {}, outcome), verdict && h("b", {}, verdict)),
      h("td", {}, findings.map((code) => [h("span.badge", { "data-tone": "none" }, code), " "])),
    );
    this.#lines.set(number, line);
    return line;
  }

  async #export() {
    const numbers = this.#matching().map((row) => row.number);
    const parts = [];
    for (let at = 0; at < numbers.length; at += EXPORTED_AT_ONCE) {
      setText(this.#status, `Saving run ${at + 1} of ${numbers.length}…`);
      const { text } = await this.ask({ kind: "log-export", numbers: numbers.slice(at, at + EXPORTED_AT_ONCE) });
      if (text === undefined) return this.#render();
      parts.push(text);
    }
    download({ name: "runs.jsonl", text: parts.join("") });
    this.#render();
  }
}
