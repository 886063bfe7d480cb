// The player: steps through a run that the server has already computed, with no trip back to it.
import { h } from "../dom.js";
import { Tabs } from "../tabs.js";
import { CostPane } from "./cost.js";
import { Gauge } from "./gauge.js";
import { LoopPane } from "./loopcode.js";
import { isAtEnd } from "./phases.js";
import { LoopPicture } from "./picture.js";
import { PromptPane } from "./prompt.js";
import { OutcomeLine } from "./status.js";
import { Transcript } from "./transcript.js";
import { Transport } from "./transport.js";

export const PROMPT_TAB = "What the model sees";

const OUTLINE_TAB = "Outline";

export class Player {
  view = null;
  /** Loaded with the first long run. */
  #outline = null;
  #outlineLoaded = null;
  #outlinePane = h("div.stack");
  #picture = new LoopPicture();
  #gauge = new Gauge();
  #outcome;
  #hide = h("input", { type: "checkbox", onchange: () => this.#toggleHiding() });
  /** Places for the page's own messages and controls, above and below the transcript. */
  above = h("div.above");
  below = h("div.below");

  constructor({ loop, lifetime, onPick, onFix, onFormat, onGoal, onMove = () => {} }) {
    this.#outcome = new OutcomeLine((step) => this.transport.goTo(step), onGoal);
    this.onMove = onMove;
    this.transport = new Transport((place, moved) => this.#render(place, moved), lifetime);
    this.transcript = new Transcript({ onPick, onFix, onFormat });
    this.panes = { [PROMPT_TAB]: new PromptPane(), "Loop code": new LoopPane(loop), Cost: new CostPane() };
    const elements = Object.entries(this.panes).map(([label, pane]) => [label, pane.element]);
    const all = { [OUTLINE_TAB]: this.#outlinePane, Transcript: this.transcript.element, ...Object.fromEntries(elements) };
    this.tabs = new Tabs("Views of the run", all, () => this.transport.refresh(true));
    this.tabs.offer(OUTLINE_TAB, false);
    this.element = h(
      "section.player",
      { "aria-label": "Player" },
      this.transport.element,
      this.#picture.element,
      h("div.tabrow", {}, this.tabs.list, h("label.check", {}, this.#hide, "Hide what's ahead")),
      this.#gauge.element,
      this.above,
      this.tabs.panels,
      this.below,
      this.#outcome.element,
    );
  }

  show(view, remarks) {
    const pane = this.transcript.element;
    const grew = !this.view || view.steps.length > this.view.steps.length;
    const atBottom = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 4;
    const question = (each) => each?.parts[0].opening.at(-1).text;
    // A run that grows long, step by step, stays on the tab that is being watched.
    const isAnother = question(view) !== question(this.view) || view.steps.length > this.view.steps.length + 10;
    const opens = isAnother && view.long && (!this.view?.long || view.steps[1].line.gist !== this.view.steps[1].line.gist);
    this.view = view;
    this.transcript.show(view, remarks);
    if (view.long) this.#outlineLoaded ??= this.#loadOutline();
    if (opens) this.#outline?.reset();
    this.#offerOutline(opens);
    this.transport.show([view]);
    if (grew && atBottom) pane.scrollTop = pane.scrollHeight;
  }

  async #loadOutline() {
    const [module] = await Promise.all([import("./outline.js").catch(() => null), this.transcript.ready]);
    this.#outline = module && new module.Outline((step) => this.transport.goTo(step), (step, words) => this.transcript.stepRows(step, words));
    if (module) this.#outlinePane.append(this.#outline.element);
    else this.#outlinePane.append(h("p.muted", {}, "The outline could not be loaded. Reload the page when the network is back."));
    this.transport.refresh(true);
  }

  /** An outline gives away what is ahead. */
  #offerOutline(choose) {
    this.tabs.offer(OUTLINE_TAB, Boolean(this.view?.long) && !this.transport.hideAhead, choose);
  }

  setHideAhead(hide) {
    this.#hide.checked = this.transport.hideAhead = hide;
    this.#offerOutline(false);
    this.transport.refresh(false);
  }

  #toggleHiding() {
    this.setHideAhead(this.#hide.checked);
    // At the end nothing is ahead, so there would be nothing to hide.
    if (this.#hide.checked && this.view && isAtEnd(this.view, this.transport.place)) this.transport.first();
  }

  #render(place, moved) {
    const { view } = this;
    const { hideAhead } = this.transport;
    const outlined = (this.transport.byStep = this.tabs.chosen === OUTLINE_TAB);
    this.element.classList.toggle("outlined", outlined);
    this.#picture.render(view, place);
    this.#gauge.render(view, place);
    this.#outcome.render(view, place, hideAhead);
    // These scroll, so they come after all that can change their height.
    if (outlined) this.#outline?.render(view, place, moved);
    else if (!view.long || this.tabs.chosen === "Transcript") this.transcript.render(place, moved);
    this.panes[this.tabs.chosen]?.render(view, place, hideAhead, this.transcript.detail?.painter());
    this.onMove(place, moved);
  }
}
