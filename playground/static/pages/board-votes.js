// The votes on one lesson's prediction, and below them those on the others.
import { button, count, h, select, setText } from "../dom.js";
import { rebuilding } from "./board-parts.js";
import { rendered } from "./course-markup.js";

export class Votes {
  reveal = button("", () => this.#toggle());
  others = h("section.other-votes", { "aria-label": "Other predictions" });

  #picker;
  #asked = h("div.poll");
  #rebuild = rebuilding();
  #answer;
  #lesson;
  /** The lesson whose answer the teacher has chosen to show. */
  #shown = null;

  constructor(lessons, base, bring, leave) {
    Object.assign(this, { lessons, base });
    this.#lesson = lessons[0];
    this.#picker = select([["", "Follow the class"]], { "aria-label": "Lesson", onchange: () => this.render(this.#answer) });
    for (const title of new Set(lessons.map(({ course }) => course))) {
      const options = lessons.filter(({ course }) => course === title).map(({ name, label }) => h("option", { value: name }, label));
      this.#picker.append(h("optgroup", { label: title }, options));
    }
    const controls = h("div.buttons", {}, this.#picker, this.reveal, button("Bring everyone here", () => bring(this.#lesson), "bring"), leave);
    this.element = h("section.card.votes", { "aria-label": "Votes" }, controls, this.#asked);
  }

  conceal() {
    this.#shown = null;
    this.render(this.#answer);
  }

  render(answer) {
    // In every open tab, since the projector may show another than the one that began the class.
    if (answer.began !== this.#answer?.began) this.#shown = null;
    this.#answer = answer;
    const lesson = (this.#lesson = this.lessons.find(({ name }) => name === this.#picker.value) ?? this.#busiest());
    const [votes, shown] = [answer.votes[lesson.name] ?? {}, this.#shown === lesson];
    const waiting = answer.learners.filter((one) => one.lesson === lesson.name && one.deciding && !one.away).length;
    setText(this.reveal, shown ? "Hide the answer" : "Show the answer");
    this.#rebuild(this.#asked, [lesson.name, votes, shown, waiting], () => [
      h("h2", {}, lesson.label),
      h("div.prose", {}, rendered(lesson.question, this.base)),
      table(lesson, votes, shown),
      h("p.muted", {}, count(total(votes), "vote"), waiting > 0 && `, and ${waiting} still deciding`),
      shown && h("div.message.prose", { "data-tone": "good" }, h("p", {}, h("b", {}, "The answer: "), rendered(lesson.labels[lesson.choices.indexOf(lesson.answer)])), rendered(lesson.why, this.base)),
    ]);
    const others = this.lessons.filter((other) => other !== lesson && answer.votes[other.name]);
    this.#rebuild(this.others, others.map(({ name }) => [name, answer.votes[name]]), () =>
      others.map((other) => h("div.card", {}, h("h3", {}, other.label), table(other, answer.votes[other.name], false))),
    );
  }

  /** It holds still while an answer is showing, and moves only for a lesson with more people in it. */
  #busiest() {
    const present = ({ name }) => this.#answer.learners.filter(({ lesson, away }) => lesson === name && !away).length;
    if (this.#shown === this.#lesson) return this.#lesson;
    return this.lessons.reduce((most, lesson) => (present(lesson) > present(most) ? lesson : most), this.#lesson);
  }

  #toggle() {
    this.#shown = this.#shown === this.#lesson ? null : this.#lesson;
    this.render(this.#answer);
  }
}

const total = (votes) => Object.values(votes).reduce((sum, number) => sum + number, 0);

function table({ label, choices, labels, answer }, votes, shown) {
  // A vote stays with the words that it was cast for, since new words may mean something else.
  const dropped = Object.keys(votes).filter((choice) => !choices.includes(choice));
  const rows = [...choices, ...dropped].map((choice, index) => {
    const words = labels[index] ? rendered(labels[index]) : [choice, h("span.muted", {}, " (earlier wording)")];
    const number = Object.hasOwn(votes, choice) ? votes[choice] : 0;
    const row = h(shown && choice === answer ? "tr.right" : "tr", {}, h("td", {}, words), h("td", {}, String(number)));
    row.style.setProperty("--share", `${(100 * number) / (total(votes) || 1)}%`);
    return row;
  });
  return h("table.tally", { "aria-label": `Votes in ${label}` }, h("tbody", {}, rows));
}
