// What tools draw on beside their code: built-in tools and tables.
import { button, fill, h } from "../dom.js";
import { valueAt, withValue } from "../draft.js";
import { TextBox } from "./textbox.js";

const BUILT_IN = {
  sql: "sql: real SQLite over the tables below",
  wikipedia: "search and lookup: real Wikipedia, if the host allows it",
};

export class ToolData {
  #tables = h("div");
  #boxes = new Map();
  #shape = "";

  constructor(bench) {
    this.bench = bench;
    this.switches = Object.keys(BUILT_IN).map((value) =>
      h("input", { type: "checkbox", value, onchange: () => this.#switch() }),
    );
    const labels = this.switches.map((input) => h("label.check", {}, input, BUILT_IN[input.value]));
    this.builtIn = h("details.group", {}, h("summary", {}, "Built-in tools"), labels, this.#tables);
    this.element = h("div", {}, this.builtIn);
  }

  set(draft) {
    const { tables = {}, builtins = [] } = draft;
    for (const input of this.switches) input.checked = builtins.includes(input.value);
    const shape = JSON.stringify([Object.keys(tables), builtins]);
    if (shape !== this.#shape) {
      this.#shape = shape;
      this.#boxes.clear();
      this.#buildTables(Object.keys(tables), builtins.includes("sql"));
      this.builtIn.open ||= builtins.length > 0;
    }
    for (const [key, box] of this.#boxes) box.set(valueAt(draft, key) ?? "");
  }

  #change(label, key, value) {
    this.bench.store.change(label, withValue(this.bench.store.draft, key, value));
  }

  #card(title, key, ...controls) {
    const type = (text) => this.bench.store.type(key, withValue(this.bench.store.draft, key, text));
    const box = new TextBox(title, type);
    this.#boxes.set(key, box);
    return h("div.card", {}, h("div.head", {}, h("b.title", {}, title), controls), box.element);
  }

  #buildTables(names, enabled) {
    const name = h("input.mono", { "aria-label": "Name of a new table", placeholder: "table_name", pattern: "[A-Za-z_]\\w*", required: true, "data-own-undo": true });
    const add = () =>
      name.reportValidity() && !names.includes(name.value) && this.#change("add table", `tables.${name.value}`, "id,name\n1,first\n");
    const remove = (table) => button("Delete", () => this.#change("delete table", `tables.${table}`), "quiet");
    fill(
      this.#tables,
      names.map((table) => this.#card(`Table ${table} (CSV)`, `tables.${table}`, remove(table))),
      enabled && h("div.try", {}, name, button("Add table", add)),
    );
  }

  #switch() {
    const chosen = this.switches.filter((input) => input.checked).map((input) => input.value);
    this.#change("built-in tools", "builtins", chosen);
  }
}
