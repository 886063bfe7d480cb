// The words of one lesson: its text, its prediction, its task, its hints and its check.
import { button, fill, h, reveal, setText, uniqueId } from "../dom.js";
import { valueAt } from "../draft.js";
import { rendered } from "./course-markup.js";

export class LessonPanel {
  #title = h("h2", { tabindex: -1 });
  #place = h("p.muted");
  #text = h("div.prose");
  #recap = h("div.recap.prose", { role: "status" });
  #task = h("div.prose");
  #options = h("div.options");
  #hints = h("div.hints", { role: "status" });
  #check = h("div.lesson-check", { role: "status" });
  #again = h("div.choices");
  #shown = new Map();
  #prose;
  #isNew = true;
  /** Stands in the player's place until the learner has committed to an answer. */
  prediction = h("section.prediction", { "aria-label": "Prediction" });

  /** `actions` has predict(choice), fill(blank, choice), answer(index, choice), help(), startOver() and next(). */
  constructor(actions, courses, base) {
    this.actions = actions;
    this.#prose = (nodes) => rendered(nodes, base);
    this.help = button("", () => actions.help());
    this.next = button("", () => actions.next());
    this.scroller = h(
      "div.scroll",
      { tabindex: 0, role: "group", "aria-label": "Text of the lesson" },
      [this.#text, this.#recap, this.#task, this.#options, this.#hints, this.#again],
    );
    const startOver = button("Start over", () => actions.startOver(), "quiet");
    this.element = h(
      "section.lesson",
      { "aria-label": "Lesson" },
      courses,
      h("div", {}, h("div.lesson-place", {}, this.#place, startOver), this.#title),
      this.scroller,
      this.#check,
      h("div.buttons", {}, this.help, this.next),
    );
  }

  open(lesson) {
    const { actions } = this;
    const { blanks, questions } = lesson;
    this.lesson = lesson;
    this.#shown.clear();
    this.#isNew = true;
    setText(this.#place, `Lesson ${lesson.number} of ${lesson.pack.lessons.length}`);
    setText(this.#title, lesson.title);
    fill(this.#text, this.#prose(lesson.text));
    fill(this.#task, h("h3", {}, "Your task"), this.#prose(lesson.task));
    fill(
      this.#options,
      blanks.map((blank) => this.#radios(blank, "", (choice) => actions.fill(blank, choice))),
      questions.map((question, index) => this.#radios(question, `Question ${index + 1}. `, (choice) => actions.answer(index, choice))),
    );
    fill(
      this.prediction,
      h("h3", {}, "Predict first"),
      h("div.prose.asked", {}, this.#prose(lesson.prediction.question)),
      h("div.choices", {}, this.#predictions()),
      h("p.muted", {}, "A wrong guess costs nothing. The run appears here once you choose."),
    );
    this.scroller.scrollTop = 0;
  }

  focus() {
    this.#title.focus();
  }

  /** On a narrow screen the lesson is above the editor, and has scrolled away. */
  announceIfOutOfSight(notice) {
    const pane = this.element.closest("main");
    if (!pane || this.#check.getBoundingClientRect().top >= pane.getBoundingClientRect().top) return;
    const show = () => (this.next.focus(), this.#check.scrollIntoView({ block: "center" }));
    notice.show(`✓ Lesson ${this.lesson.number} is done.`, { tone: "good", action: ["Go on", show], brief: true });
  }

  /**
   * `missing` is what the check still wants, undefined before it has answered, or null if nothing ran.
   * `solution` says that the work on show is the lesson's solution, and not the learner's.
   */
  render({ choice, corrected, answers, looked, hints, done }, { draft, missing, passed, solution }) {
    const { lesson } = this;
    const predicted = choice !== null;
    const edited = this.#isEdited(draft);
    // Where the prediction is the check, the learner gets to correct it, so it is not given away.
    const correcting = lesson.checksPrediction && looked && (corrected ?? choice) !== lesson.prediction.answer;
    const told = !correcting && (looked || passed || done);
    const tooEarly = this.withholdsCheck(looked, draft);
    for (const part of [this.#recap, this.#task, this.#options, this.#hints, this.help]) part.hidden = !predicted;
    this.#check.hidden = !predicted && !edited;
    this.prediction.hidden = predicted;
    this.next.classList.toggle("primary", passed);
    // Until then, "press Next" must mean only the player's button.
    setText(this.next, lesson.isLast ? "Write the loop yourself" : done || passed ? "Next lesson" : "Skip lesson");
    const more = hints < lesson.hints.length ? `Hint ${hints + 1} of ${lesson.hints.length}` : "Show the solution";
    setText(this.help, solution ? "Back to my own" : more);
    this.#tick([...lesson.blanks.map(({ key }) => valueAt(draft, key)), ...answers], solution);

    const verdict = { predicted, missing, passed, tooEarly, solution, done };
    const checked = this.#update(this.#check, verdict, () => this.#checkOf(verdict));
    const recapped = this.#update(this.#recap, [choice, corrected, told, correcting], () => predicted && this.#recapOf(choice, corrected, told, correcting));
    const hint = (text, index) => h("div.hint.prose", {}, h("b", {}, `Hint ${index + 1}. `), this.#prose(text));
    const hinted = this.#update(this.#hints, hints, () => lesson.hints.slice(0, hints).map(hint));
    const again = () => correcting && [h("h3", {}, "Change your answer"), this.#prose(lesson.prediction.question), this.#predictions()];
    const asked = this.#update(this.#again, correcting, again);
    const choosing = this.#options.querySelector("label:focus-within");
    if (asked && correcting) this.#reveal(this.#again);
    else if (hinted && hints > 0 && !recapped) this.#reveal(this.#hints.lastChild);
    else if (checked && choosing) this.#reveal(choosing);
    else if (recapped && predicted && !this.#isNew) this.#reveal(this.#options, this.#task, this.#recap);
    this.#isNew = false;
  }

  /** What the check misses in the starting run is often the answer to the prediction. */
  withholdsCheck(looked, draft) {
    return !looked && (this.lesson.checksPrediction || !(this.#isEdited(draft) || this.lesson.beTheModel));
  }

  #isEdited(draft) {
    return JSON.stringify(draft) !== JSON.stringify(this.lesson.start);
  }

  /** Where they do not all fit, the later ones win. */
  #reveal(...parts) {
    for (const part of parts) if (part?.offsetHeight) reveal(this.scroller, part);
  }

  /** Rebuilds a part only when its state changes, so that a screen reader says it once. */
  #update(part, state, build) {
    const key = JSON.stringify(state);
    if (this.#shown.get(part) === key) return false;
    this.#shown.set(part, key);
    fill(part, build());
    return true;
  }

  #predictions() {
    const { choices, labels } = this.lesson.prediction;
    return choices.map((choice, index) => button(this.#prose(labels[index]), () => this.actions.predict(choice)));
  }

  #radios({ question, choices, labels }, lead, choose) {
    const name = uniqueId();
    const radio = (value, index) =>
      h("label", {}, h("input", { type: "radio", name, value, onchange: () => choose(value) }), h("span", {}, this.#prose(labels[index])));
    return h("fieldset", {}, h("legend.prose", {}, lead && h("b", {}, lead), this.#prose(question)), choices.map(radio));
  }

  #tick(chosen, disabled) {
    [...this.#options.children].forEach((group, index) => {
      group.disabled = disabled;
      for (const radio of group.elements) radio.checked = radio.value === chosen[index];
    });
  }

  #recapOf(choice, corrected, told, correcting) {
    const { answer, why, choices, labels } = this.lesson.prediction;
    const line = (lead, words) => h("p", {}, h("b", {}, lead), " ", this.#prose(labels[choices.indexOf(words)]));
    if (told) return [line(choice === answer ? "You predicted right:" : "Not what you predicted. The answer:", answer), this.#prose(why)];
    const how = this.lesson.beTheModel ? "Finish the run" : "Press Next → until the run ends";
    return [corrected ? line("Your answer:", corrected) : line("You predicted:", choice), !correcting && h("p.muted", {}, `${how} to find out.`)];
  }

  #checkOf({ predicted, missing, passed, tooEarly, solution, done }) {
    const say = (tone, heading, ...rest) => h("div.message.prose", { "data-tone": tone }, h("h3", {}, heading), rest);
    const takeaway = this.#prose(this.lesson.takeaway);
    if (!predicted) return say("warn", "Still missing", h("p", {}, "Make your prediction first. Your edits are kept."));
    if (passed && solution) return say("none", "This is one solution", takeaway, !done && h("p.muted", {}, "The lesson is done once your own work passes."));
    if (passed) return say("good", "✓ Lesson done", takeaway);
    if (missing === undefined) return null;
    if (!missing) return say("none", "Not checked", h("p", {}, "The check needs a scenario that runs."));
    if (tooEarly) return say("warn", "Still missing", h("p", {}, "You have not seen the end of the run."));
    const [{ text, detail, hidden }, ...others] = missing;
    const more = others.length > 0 && h("span.muted", {}, ` (and ${others.length} more)`);
    return say("warn", [hidden ? "Still missing, in a run not shown" : "Still missing in this lesson", more], this.#prose(text), detail && h("p.muted", {}, hidden && "In that run: ", detail));
  }
}
