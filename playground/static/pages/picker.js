// The list of examples. Its first line names what is open, when that is not one of them.
import { whenLate } from "../channel.js";
import { h, setText } from "../dom.js";
import { nameOf } from "../draft.js";
import * as pieces from "../my-work/pieces.js";

export class Picker {
  /** Resolves once the example that was picked last is open, which may have to wait for Python. */
  opened = Promise.resolve();
  #current = h("option", { value: "" });

  constructor(bench, examples) {
    this.bench = bench;
    const groups = new Map(examples.map(([label]) => [label, h("optgroup", { label })]));
    for (const [group, value, title] of examples) groups.get(group).append(h("option", { value }, title));
    const handlers = { onchange: () => (this.opened = this.#choose(this.element.value)), onkeydown: (event) => this.#key(event) };
    this.element = h("select.picker", { "aria-label": "Example", ...handlers }, [...groups.values()]);
  }

  refresh() {
    const { id, draft, edited, value } = this.bench.store;
    // Once edited it is no longer the example, which can then be chosen again to start over.
    const example = (!edited && value.example) || "";
    if (example) this.#current.remove();
    else if (!this.#current.parentElement) this.element.prepend(this.#current);
    setText(this.#current, pieces.get(id)?.name || nameOf(draft));
    this.element.value = example;
  }

  /** On a closed list each of these keys would choose at once, so they open it instead. */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !/^(\S|Arrow.*|Page.*|Home|End)$/.test(event.key)) return;
    if (pieces.attempt(() => this.element.matches(":open"))) return;
    event.preventDefault();
    pieces.attempt(() => this.element.showPicker());
  }

  async #choose(name) {
    if (!name) return;
    const { app, notice } = this.bench;
    const { draft, error } = await whenLate(app.request({ kind: "example", name }), notice, `Waiting for ${app.transport.waitingFor}, which has that example.`);
    if (error) return this.bench.notice.show(error, { tone: "bad" });
    // That was the time of the run before.
    this.bench.app.timeUsed = undefined;
    this.bench.load("load example", { value: { draft, example: name } }, { foreign: false });
    this.bench.panes.show("player");
    // So that the arrow keys step through the run.
    if (document.activeElement === this.element) this.bench.player.transport.buttons.next.focus({ preventScroll: true });
  }
}
