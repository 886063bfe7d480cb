// Where everyone is, what they are stuck on, and the runs that they have sent.
import { button, count, h } from "../dom.js";
import { rebuilding } from "./board-parts.js";

const COMMONEST = 4;

export class ClassLists {
  runs = h("section.card.sent", { "aria-label": "Runs sent to you" });
  #where = h("section.card", { "aria-label": "Where everyone is" });
  #failing = h("section.card", { "aria-label": "Checks that fail" });
  #learners = h("section.card", { "aria-label": "Learners" });
  element = h("div.class-lists", {}, this.#failing, this.#where, this.#learners);
  #rebuild = rebuilding();

  constructor(lessons, showRun) {
    this.labels = new Map(lessons.map(({ name, label }) => [name, label]));
    this.showRun = showRun;
  }

  render({ learners, failing, runs }) {
    const places = new Map([...this.labels.values()].map((label) => [label, 0]));
    for (const one of learners) places.set(this.#placeOf(one), (places.get(this.#placeOf(one)) ?? 0) + 1);
    const taken = [...places].filter(([, number]) => number);
    const line = (number, ...words) => h("li", {}, h("b.badge", { "data-tone": "none" }, String(number)), h("span", {}, words));

    this.#rebuild(this.#failing, failing, () => failing.length > 0 && [
      h("h3", {}, "Checks that fail"),
      h("ul", {}, failing.slice(0, COMMONEST).map(([lesson, check, number]) => line(number, check, " ", h("span.muted", {}, this.labels.get(lesson))))),
    ]);
    this.#rebuild(this.#where, taken, () => [
      h("h3", {}, "Where everyone is"),
      taken.length ? h("ul.places", {}, taken.map(([place, number]) => line(number, place))) : h("p.muted", {}, "Nobody yet. Learners appear as they open the page. To try it yourself, use a private window."),
    ]);
    this.#rebuild(this.#learners, learners, () => learners.length > 0 && h("table.roster", { "aria-label": "Learners" },
      h("thead", {}, h("tr", {}, ["Learner", "Where", "For", "Now", "Hints", "Lessons done"].map((title) => h("th", { scope: "col" }, title)))),
      h("tbody", {}, learners.map((one) => this.#row(one))),
    ));
    this.#rebuild(this.runs, runs, () => runs.length > 0 && [
      h("h3", {}, `${count(runs.length, "run")} sent to you`),
      h("ul", {}, runs.map(({ learner, name, question }) =>
        h("li", {}, h("span", {}, h("b", {}, `${name}: `), question), button("Put on the projector", () => this.showRun(learner))),
      )),
    ]);
  }

  #placeOf({ away, lesson, page }) {
    return away ? "Away" : (this.labels.get(lesson) ?? page);
  }

  #row(one) {
    const { name, lesson, minutes, failing, stuck, predicted, voted, deciding, solution, hints, done, lessonsDone, away } = one;
    const inLesson = lesson && !away;
    // A browser that holds an earlier class's prediction does not ask for another.
    const before = deciding || voted ? "Predicting" : "Must press Start over to vote";
    const now = done ? "✓ Done" : !predicted ? before : (failing ?? (!solution && "Watching the run"));
    const cells = [
      name,
      this.#placeOf(one),
      inLesson && `${minutes} min`,
      inLesson && [stuck && h("b.badge", { "data-tone": "warn" }, "Stuck"), " ", now, solution && [" ", h("b.badge", { "data-tone": "none" }, "Opened the solution")]],
      inLesson && String(hints),
      String(lessonsDone),
    ];
    return h("tr", {}, cells.map((cell) => h("td", {}, cell)));
  }
}
