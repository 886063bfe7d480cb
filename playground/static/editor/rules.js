// A form for a scenario's settings, built from the server's description of them.
import { h, select, setText, uniqueId } from "../dom.js";
import { valueAt } from "../draft.js";

const list = (separator) => ({
  read: (input) => input.value.split(separator.trim() || separator).map((item) => item.trim()).filter(Boolean),
  write: (input, value) => (input.value = (value ?? []).join(separator)),
});
const text = { read: (input) => input.value, write: (input, value) => (input.value = value ?? "") };
const KINDS = {
  choice: { ...text, make: (rule) => select(rule.options) },
  text: { ...text, make: () => h("input"), wide: true },
  paragraph: { ...text, make: ({ rows = 3 }) => h("textarea", { rows }), wide: true },
  code: { ...text, make: ({ rows }) => h("textarea.mono", { rows, spellcheck: "false" }), wide: true },
  names: { ...list(", "), make: () => h("input", { placeholder: "none" }), wide: true },
  lines: { ...list("\n"), make: ({ rows = 3 }) => h("textarea", { rows }), wide: true },
  number: {
    make: ({ min, max, step }) => h("input", { type: "number", min, max, step }),
    read: (input) => (input.value === "" ? undefined : Number(input.value)),
    write: text.write,
  },
  flag: {
    make: () => h("input", { type: "checkbox" }),
    read: (input) => input.checked,
    write: (input, value) => (input.checked = Boolean(value)),
  },
};

export class RulesForm {
  #fields = [];
  #draft = {};

  /** `onEdit(key, value, typed)` gets undefined for a setting that is back at its default. */
  constructor({ groups, defaults }, onEdit) {
    this.defaults = defaults;
    this.onEdit = onEdit;
    const sections = groups.map(([title, rules]) => {
      const rows = rules.map((rule) => this.#field(rule));
      return title ? h("details.group", {}, h("summary", {}, title), rows) : rows;
    });
    this.element = h("div.scroll.form", {}, sections);
  }

  set(draft) {
    this.#draft = draft;
    for (const { rule, input, row, hint, typed } of this.#fields) {
      const value = this.effective(rule.key);
      // Never write over what is being typed: "a, " and "" both read back as something else.
      const isTyped = input === input.getRootNode().activeElement && (typed.reporting || typed.draft === draft);
      if (!isTyped || ["choice", "flag"].includes(rule.kind)) KINDS[rule.kind].write(input, value);
      if (rule.kind === "number") input.placeholder = this.#default(rule.key) ?? "no limit";
      row.hidden = rule.strategies?.includes(this.effective("strategy.name")) === false;
      setText(hint, rule.hints?.[value] ?? rule.hint);
    }
  }

  /** Open the group that holds this setting, and scroll to it. */
  reveal(key) {
    const { row, input } = this.#fields.find(({ rule }) => rule.key === key);
    const group = row.closest("details");
    group.open = true;
    group.scrollIntoView({ block: "nearest" });
    input.focus();
  }

  /** The value that is in force, whether or not the draft sets it. */
  effective(key) {
    return valueAt(this.#draft, key) ?? this.#default(key);
  }

  /** `warnings` has a sentence for each key whose value can have no effect. */
  warn(warnings = {}) {
    for (const { rule, warning } of this.#fields) setText(warning, warnings[rule.key] ?? "");
  }

  #default(key) {
    return (this.defaults[this.#draft.policy?.preset] ?? this.defaults.classic)[key];
  }

  #field(rule) {
    const kind = KINDS[rule.kind];
    const input = kind.make(rule);
    const hint = h("span.muted.hint", { id: uniqueId() });
    const warning = h("span.failed.hint", { id: uniqueId() });
    const typed = { reporting: false, draft: null };
    input.id = uniqueId();
    input.setAttribute("aria-describedby", `${hint.id} ${warning.id}`);
    input.addEventListener("input", () => {
      const value = kind.read(input);
      const fallback = this.#default(rule.key);
      const unset = JSON.stringify(value) === JSON.stringify(fallback) || (fallback == null && value?.length === 0);
      typed.reporting = true;
      this.onEdit(rule.key, unset ? undefined : value, !["choice", "flag"].includes(rule.kind));
      Object.assign(typed, { reporting: false, draft: this.#draft });
    });
    const row = h(kind.wide ? "div.field.wide" : "div.field", {}, h("label", { for: input.id }, rule.label), input, hint, warning);
    this.#fields.push({ rule, input, row, hint, warning, typed });
    return row;
  }
}
