// Under a transcript: whether the task was done, and how the loop ended.
import { button, fill, h, setText } from "../dom.js";
import { isAtEnd } from "./phases.js";

const SIGNS = { done: "✓", "not-done": "✕" };

export class OutcomeLine {
  element = h("div.outcome");

  /** `onGoal(action)` hears what to do with the goal: "show", "use" or "remove" it. */
  constructor(goTo, onGoal) {
    const choice = (label, action) => onGoal && button(label, () => onGoal(action), "link");
    this.first = goTo && button("", () => goTo(this.firstProblem), "link");
    this.showGoal = choice("See the goal", "show");
    this.showGoal?.classList.add("show-goal");
    this.otherTask = [choice("Use it anyway", "use"), choice("Remove it", "remove")];
  }

  render(view, place, hideAhead) {
    const { headline, detail, tone, used } = view.outcome;
    const hidden = hideAhead && !isAtEnd(view, place);
    if (this.shown?.view === view && this.shown.hidden === hidden) return;
    this.shown = { view, hidden };
    if (hidden) {
      fill(this.element, h("span.badge", { "data-tone": "none" }, "What happens next?"));
    } else {
      const badge = h("span.badge", { "data-tone": tone }, headline);
      this.firstProblem = view.steps.findIndex((step) => step.findings);
      const first = this.firstProblem >= 0 && !view.long && this.first;
      if (first) setText(first, `Problem at step ${this.firstProblem + 1}`);
      const task = view.task && this.#task(view.task);
      fill(this.element, task, badge, h("span.detail", {}, detail), first, task && this.showGoal, h("span.used", {}, used));
    }
  }

  #task({ status, headline, why, tone }) {
    return h(
      "div.task-verdict",
      { "data-status": status, "data-tone": tone },
      h("b", {}, SIGNS[status] && h("span", { "aria-hidden": "true" }, `${SIGNS[status]} `), headline),
      h("span.why", {}, why),
      status === "other-task" && this.otherTask,
    );
  }
}
