// How full each step's prompt is, shown only under a context limit.
import { h, setText } from "../dom.js";
import { isAtEnd } from "./phases.js";

/** @typedef {{contextLimit: number | null, overflow: number | null, steps: {size: number[]}[]}} View */

export class Gauge {
  #meter = h("meter", { "aria-label": "Context used", optimum: 0 });
  #words = h("span");
  element = h("div.gauge", { hidden: true }, this.#meter, this.#words);

  /**
   * @param {View} view
   * @param {{step: number, phase: number}} place
   */
  render(view, place) {
    const limit = view.contextLimit;
    this.element.hidden = !limit;
    if (!limit) return;
    const refused = isAtEnd(view, place) && view.overflow;
    const size = refused || view.steps[place.step].size[0];
    Object.assign(this.#meter, { max: limit, low: 0.8 * limit, high: limit - 0.5, value: size });
    const amount = `${size.toLocaleString("en")} of ${limit.toLocaleString("en")} characters`;
    setText(this.#words, `${refused ? "Next prompt" : `Prompt ${place.step + 1}`}: ${amount}`);
  }
}
