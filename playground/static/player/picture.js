// The picture of the loop: Model, Loop and Tools, and the text that passes between them.
// It is laid out once, by CSS. A step changes words and attributes, and measures nothing.
import { h, setText } from "../dom.js";
import { OBSERVATION, REPLY, caption, isAtEnd, isComplete, phaseName, phasesOf } from "./phases.js";
import { sceneAt } from "./scene.js";

const MOST_SPOKEN = 400;
// How far across the picture each part stands, in hundredths.
const ACROSS = { model: 6, loop: 50, tools: 94 };
const TRAVEL = { duration: 450, easing: "ease-out" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** Puts the point that is `across` the message over the point that is as far across the picture. */
const shift = (across) => `translateX(calc(${across}cqw - ${across}%))`;

export class LoopPicture {
  #words = h("code");
  #message = h("div.passing", {}, this.#words);
  #roles = { model: h("small", {}, "only writes text"), loop: h("small"), tools: h("small") };
  #parts = {
    model: h("div.actor", { "data-author": "model" }, h("b", {}, "Model"), this.#roles.model),
    loop: h("div.actor", { "data-author": "loop" }, h("b", {}, "Loop"), this.#roles.loop),
    tools: h("div.actor", { "data-author": "tool" }, h("b", {}, "Tools"), this.#roles.tools),
    ...Object.fromEntries(
      ["reply", "prompt", "call", "result"].map((name) => [name, h("div.route", { "data-route": name }, h("small", {}, name))]),
    ),
  };
  #phase = h("b", { "aria-current": "step" });
  #caption = h("span.caption");
  #spoken = h("span.unseen", { role: "status" });
  #shown = "";
  #travel = null;
  element = h(
    "div.phases",
    {},
    // The caption and the live region say all that the drawing does.
    h("div.picture", { "aria-hidden": "true" }, this.#message, h("div.actors", {}, Object.values(this.#parts))),
    h("p", {}, this.#phase, " ", this.#caption),
    this.#spoken,
  );

  render(view, place) {
    const step = view.steps[place.step];
    const phase = phasesOf(step).findLast((each) => each <= place.phase);
    this.#draw(sceneAt(view, place, phase), view.parts[step.part].tools, `${place.step} ${phase}`);
    setText(this.#phase, phaseName(step, phase));
    setText(this.#caption, caption(step, phase));
    setText(this.#spoken, spoken(view, place, phase));
  }

  #draw({ route, from = "loop", to = "loop", author, text, failed, failures, ending, toolsMissed }, tools, at) {
    for (const [name, part] of Object.entries(this.#parts)) {
      part.classList.toggle("active", name === route || name === to);
      part.classList.toggle("struck", failures.has(name));
    }
    this.#parts.tools.classList.toggle("missed", toolsMissed);
    setText(this.#roles.loop, ending ?? "keeps the transcript");
    setText(this.#roles.tools, toolsMissed ? "not reached" : tools.join(", ") || "none");
    setText(this.#words, text);

    const across = (ACROSS[from] + ACROSS[to]) / 2;
    this.#message.dataset.author = author;
    this.#message.classList.toggle("failed", Boolean(failed));
    this.#message.style.setProperty("--across", `${across}%`);
    this.#message.style.transform = shift(across);
    // An edit redraws the same place, and must not set the text off again.
    if (at === this.#shown) return;
    this.#shown = at;
    this.#travel?.cancel();
    if (route && !stillness.matches) {
      this.#travel = this.#message.animate([{ transform: shift(ACROSS[from]), offset: 0 }], TRAVEL);
    }
  }
}

function spoken(view, place, phase) {
  const step = view.steps[place.step];
  const pieces = { [REPLY]: step.pieces.slice(0, 1), [OBSERVATION]: step.pieces.slice(1) }[phase] ?? [];
  const findings = isComplete(step, phase) ? (step.findings ?? []) : [];
  const ending = [view.outcome.headline, view.task?.headline, view.task?.why];
  return [
    `Step ${place.step + 1}, ${phaseName(step, phase)}.`,
    caption(step, phase),
    ...pieces.map((piece) => piece.text.slice(0, MOST_SPOKEN)),
    ...findings.map((finding) => finding.title.replace(/[^.?]$/, "$&.")),
    isAtEnd(view, place) ? ending.filter(Boolean).join(". ") : "",
  ].join(" ");
}
