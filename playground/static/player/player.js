// The player: steps through a run that the server has already computed, with no trip back to it.
import { h } from "../dom.js";
import { Tabs } from "../tabs.js";
import { CostPane } from "./cost.js";
import { LoopPane } from "./loopcode.js";
import { isAtEnd } from "./phases.js";
import { LoopPicture } from "./picture.js";
import { PromptPane } from "./prompt.js";
import { OutcomeLine } from "./status.js";
import { Transcript } from "./transcript.js";
import { Transport } from "./transport.js";

export const PROMPT_TAB = "What the model sees";

export class Player {
  view = null;
  #picture = new LoopPicture();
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
    const all = { Transcript: this.transcript.element, ...Object.fromEntries(elements) };
    this.tabs = new Tabs("Views of the run", all, () => this.transport.refresh(true));
    this.element = h(
      "section.player",
      { "aria-label": "Player" },
      this.transport.element,
      this.#picture.element,
      h("div.tabrow", {}, this.tabs.list, h("label.check", {}, this.#hide, "Hide what's ahead")),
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
    this.view = view;
    this.transcript.show(view, remarks);
    this.transport.show([view]);
    if (grew && atBottom) pane.scrollTop = pane.scrollHeight;
  }

  setHideAhead(hide) {
    this.#hide.checked = this.transport.hideAhead = hide;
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
    this.#picture.render(view, place);
    this.#outcome.render(view, place, hideAhead);
    // These scroll, so they come after all that can change their height.
    this.transcript.render(place, moved);
    this.panes[this.tabs.chosen]?.render(view, place, hideAhead);
    this.onMove(place, moved);
  }
}
