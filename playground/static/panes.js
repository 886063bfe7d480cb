// The bench where there is little room: one pane at a time, and a bar to choose it.
// It goes by its container's width, which in another app's column is not the window's.
import { button, fill, h } from "./dom.js";

export const COMPACT_PX = 800;
export const ONE_PANE_PX = 580;
const LABELS = { lesson: "Lesson", editor: "Edit", player: "Run" };

/** @typedef {keyof typeof LABELS} Pane */

export class Panes {
  bar = h("div.panes", { role: "group", "aria-label": "Panes" });
  /** Under the editor while it hides the player: the player's notices, and what an edit did. */
  effect = h("div.effect");
  #finding = h("div.scroll");
  #observer = new ResizeObserver(() => this.#render());
  /** @type {Pane} */
  #chosen = "player";
  /** @type {Map<Pane, HTMLElement>} */
  #buttons = new Map();
  #host = h("div");
  #drawn = "";

  /**
   * @param {import("./bench.js").Bench} bench
   * @param {AbortSignal} lifetime
   */
  constructor(bench, lifetime) {
    this.bench = bench;
    this.effect.append(this.#finding);
    lifetime.addEventListener("abort", () => this.#observer.disconnect());
  }

  /** The one pane on show, or undefined where there is room for all. */
  get only() {
    return this.#host.dataset.pane;
  }

  /**
   * @param {HTMLElement} host The element that holds the panes.
   * @param {Pane[]} names
   */
  arrange(host, names) {
    this.#host = host;
    this.#buttons = new Map(names.map((name) => [name, button(LABELS[name], () => this.show(name))]));
    fill(this.bar, [...this.#buttons.values()]);
    host.append(this.bar);
    this.#observer.disconnect();
    this.#observer.observe(host);
  }

  /** @param {Pane} name */
  show(name) {
    this.#chosen = name;
    this.#render();
  }

  /** The finding of the step that is being edited or, for an edit of tools or rules, the first. */
  showEffect() {
    const { editor, player } = this.bench;
    const { transport, transcript } = player;
    const view = /** @type {{steps: {findings?: object[]}[]} | null} */ (player.view);
    const steps = this.only === "editor" && view && !transport.hideAhead ? view.steps : [];
    const onReply = steps.length > 0 && editor.tabs.chosen === "Replies";
    const step = onReply ? transport.place.step : steps.findIndex((each) => each.findings);
    const findings = steps[step]?.findings;
    // Drawing it again could take Fix away in the middle of a tap.
    const drawn = JSON.stringify([step, findings]);
    if (drawn !== this.#drawn) fill(this.#finding, findings && transcript.findingRows(step, 1));
    this.#drawn = drawn;
  }

  #render() {
    const { element, player } = this.bench;
    const [before, width] = [this.only, this.#host.clientWidth];
    if (!width) return;
    element.classList.toggle("compact", width < COMPACT_PX);
    if (width < (this.#buttons.has("lesson") ? COMPACT_PX : ONE_PANE_PX)) this.#host.dataset.pane = this.#chosen;
    else delete this.#host.dataset.pane;
    for (const [name, each] of this.#buttons) each.ariaPressed = String(name === this.#chosen);
    if (this.only === before) return;
    if (this.only === "editor") this.effect.prepend(player.above);
    else player.tabs.panels[0].before(player.above);
    // A hidden pane cannot be scrolled, so it catches up now.
    player.transport.refresh(true);
  }
}
