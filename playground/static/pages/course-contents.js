// The ways to another lesson: the list of them all, and the switch between courses.
import { h, setText } from "../dom.js";
import { latestLesson, progressOf } from "./course-progress.js";

export class Contents {
  tally = h("span.muted.tally");
  #options = new Map();
  #links;

  constructor(packs) {
    const option = (lesson) => this.#options.set(lesson, h("option", { value: lesson.id })).get(lesson);
    const groups = packs.map(({ title, lessons }) => h("optgroup", { label: title }, lessons.map(option)));
    this.picker = h("select.picker", { "aria-label": "Lesson", onchange: () => (location.hash = this.picker.value) }, groups);
    this.#links = new Map(packs.map((pack) => [pack, h("a", {}, pack.title)]));
    this.courses = packs.length > 1 && h("nav.courses", { "aria-label": "Courses" }, [...this.#links.values()]);
  }

  render(open) {
    const isDone = (lesson) => progressOf(lesson).done;
    for (const [lesson, option] of this.#options) setText(option, `${lesson.number}. ${lesson.title}${isDone(lesson) ? " ✓" : ""}`);
    for (const [pack, link] of this.#links) {
      link.href = new URL(`#${(pack === open.pack ? open : latestLesson([pack])).id}`, location);
      link.setAttribute("aria-current", pack === open.pack);
    }
    const { lessons } = open.pack;
    setText(this.tally, `${lessons.filter(isDone).length} of ${lessons.length} done`);
  }
}
