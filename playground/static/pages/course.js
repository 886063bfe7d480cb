// The Course page: a lesson beside the bench, and the way from one lesson to the next.
import { Bench } from "../bench.js";
import { Channel } from "../channel.js";
import { showShare } from "../dialogs/share.js";
import { button, fill, h, reveal, select, setText } from "../dom.js";
import { valueAt } from "../draft.js";
import { isAtEnd } from "../player/phases.js";
import { PROMPT_TAB } from "../player/player.js";
import { Store } from "../work/store.js";
import { LessonPanel } from "./course-lesson.js";
import { Progress } from "./course-progress.js";

export const styles = ["pages/course.css"];

export default async function start(root, app, lifetime) {
  const { pack, error } = await app.requestOnce("course-setup");
  if (lifetime.aborted) return;
  if (error) return fill(root, h("p.message", { "data-tone": "none" }, error));
  const channel = new Channel(app, "course", lifetime);
  const course = new Course(new Bench(app, channel, lifetime), { pack, rules: app.setup.rules });
  channel.compose = () => course.compose();
  channel.onResponse = (response) => course.receive(response);
  fill(app.toolbar, course.toolbar);
  fill(root, course.element);
  addEventListener("hashchange", () => location.pathname === course.path && course.followLink(), { signal: lifetime });
  course.followLink();
  // Another tab may have got further.
  addEventListener("storage", () => course.catchUp(), { signal: lifetime });
}

class Course {
  lesson = null;
  path = location.pathname;
  /** The check's latest verdict: undefined until there is one, null if the scenario cannot run. */
  #missing;
  /** Where to put the player, "first" or "last", when the awaited run arrives. */
  #landing = null;
  #choiceSent;

  constructor(bench, { pack, rules }) {
    this.bench = bench;
    this.rules = rules.groups.flatMap(([, fields]) => fields);
    this.lessons = pack.lessons;
    this.progress = new Progress(pack);
    this.panel = new LessonPanel({
      choose: (choice) => this.#choose(choice),
      help: () => this.#help(),
      startOver: () => this.#startOver(),
      next: () => this.#next(),
    });
    this.picker = select(this.lessons.map(({ id }) => [id, ""]), { class: "picker", "aria-label": "Lesson", title: pack.title });
    this.picker.addEventListener("change", () => (location.hash = this.picker.value));
    this.tally = h("span.muted.tally");
    const share = button("Share", () => showShare(bench.app, bench.store.draft));
    this.toolbar = [this.tally, this.picker, share, bench.presentButton];
    this.element = h("div.course", {}, this.panel.element, this.panel.prediction, bench.element);

    const annotate = bench.player.onMove;
    bench.player.onMove = (place, moved) => {
      annotate(place, moved);
      this.#noteLooking(place);
    };
  }

  get #state() {
    return this.progress.of(this.lesson);
  }

  /** Open the lesson that the address names, or else the one that was open last. */
  followLink() {
    const named = (id) => this.lessons.find((lesson) => lesson.id === id);
    const lesson = named(location.hash.slice(1)) ?? this.lesson ?? named(this.progress.latest) ?? this.lessons[0];
    history.replaceState(history.state, "", `#${lesson.id}`);
    if (lesson !== this.lesson) this.#open(lesson);
  }

  catchUp() {
    if (this.#state.choice !== this.#choiceSent) this.bench.send();
    this.#render();
  }

  compose() {
    this.#choiceSent = this.#state.choice;
    return { ...this.bench.compose(), lesson: this.lesson.id, choice: this.#state.choice };
  }

  receive(response) {
    if (response.lesson !== this.lesson.id && !response.error) return;
    const { bench } = this;
    const { settled } = bench.channel;
    const landing = settled && response.view && this.#landing;
    if (landing) this.element.classList.remove("awaiting");
    bench.receive(response);
    if (landing) {
      this.#landing = null;
      bench.player.transport[landing]();
    }
    if (settled) this.#missing = response.missing ?? null;
    this.#render();
  }

  #open(lesson) {
    const { bench } = this;
    this.lesson = lesson;
    this.progress.latest = this.picker.value = lesson.id;
    this.panel.open(lesson, this.lessons.indexOf(lesson) + 1, this.lessons.length);
    bench.notice.clear();
    bench.use(Store.at(lesson.key, lesson.start));
    this.#setStage();
  }

  /** Put the bench as a lesson begins. Until its run arrives, the player holds another one. */
  #setStage() {
    const { editor, models, player } = this.bench;
    const { choice, looked } = this.#state;
    const asModel = this.lesson.be_the_model && choice !== null;
    const seen = looked && !this.bench.presenting;
    this.#landing = asModel || seen ? "last" : "first";
    this.#missing = undefined;
    this.element.classList.add("awaiting");
    models.personFirst = asModel;
    this.bench.refresh();
    this.bench.send();
    editor.tabs.choose("Replies");
    editor.script.element.scrollTop = 0;
    player.tabs.choose(asModel ? PROMPT_TAB : "Transcript");
    player.setHideAhead(!seen);
    player.transport.first();
    // They are all that tells a person what the tools are.
    player.element.querySelector(".instructions").open = asModel;
    this.#render();
  }

  #choose(choice) {
    const { player } = this.bench;
    const isFirst = this.#state.choice === null;
    this.progress.update(this.lesson, { choice });
    this.#missing = undefined;
    if (!isFirst) {
      this.bench.send();
      this.#render();
      return this.panel.next.focus();
    }
    if (this.lesson.be_the_model) return this.#setStage();
    player.transport.first();
    this.bench.send();
    this.#render();
    player.transport.buttons.next.focus();
  }

  #help() {
    const { hints } = this.#state;
    if (hints >= this.lesson.hints.length) return this.#showSolution();
    this.progress.update(this.lesson, { hints: hints + 1 });
    this.#render();
  }

  #showSolution() {
    const { lesson, bench } = this;
    if (lesson.checksPrediction) this.progress.update(lesson, { choice: lesson.prediction.answer });
    if (bench.store.draft !== lesson.solution) {
      const own = this.#load("solution", lesson.solution);
      const back = () => bench.store.open("back to your own", own, { foreign: false });
      bench.notice.show("This is one solution.", { action: ["Back to my own", back] });
    }
    this.#landing = "last";
    bench.send();
    bench.player.tabs.choose("Transcript");
    this.#showWhatItChanged();
  }

  #showWhatItChanged() {
    const { start, solution } = this.lesson;
    const { tabs, rules } = this.bench.editor;
    const changed = (key) => JSON.stringify(valueAt(solution, key)) !== JSON.stringify(valueAt(start, key));
    const rule = this.rules.find(({ key }) => changed(key));
    tabs.choose(changed("tools") ? "Tools" : rule ? "Rules" : "Replies");
    const label = [...rules.element.querySelectorAll("label")].find((each) => each.textContent === rule?.label);
    if (!label) return;
    label.closest("details")?.setAttribute("open", "");
    reveal(rules.element, label.parentElement);
  }

  #startOver() {
    this.progress.forget(this.lesson);
    this.#load("start over", this.lesson.start);
    this.#setStage();
  }

  /** Can be undone. Returns the way back. */
  #load(label, draft) {
    const { bench } = this;
    const before = bench.store.bookmark;
    bench.load(label, { value: { draft } }, { foreign: false });
    bench.startOnNextRun = false;
    return before;
  }

  #next() {
    const following = this.lessons[this.lessons.indexOf(this.lesson) + 1];
    if (!following) return this.bench.app.navigate("write-the-loop");
    location.hash = following.id;
    this.followLink();
    this.panel.focus();
  }

  #noteLooking(place) {
    const { view } = this.bench.player;
    const { choice, looked } = this.#state;
    if (this.#landing || looked || choice === null || view.waiting || !isAtEnd(view, place)) return;
    this.progress.update(this.lesson, { looked: true });
    this.#followTheEnd();
    this.#render();
  }

  /** The surprise is over. From now on, show all that an edit does, even if the run grows. */
  #followTheEnd() {
    const { player, presenting } = this.bench;
    if (presenting) return;
    player.setHideAhead(false);
    player.transport.last();
  }

  #render() {
    const { bench, lesson, lessons, progress } = this;
    const { choice, looked, done } = this.#state;
    const passed = choice !== null && this.#missing?.length === 0 && (looked || !lesson.checksPrediction);
    if (passed && !done) {
      progress.update(lesson, { done: true });
      if (!looked) this.#followTheEnd();
    }
    const edited = JSON.stringify(bench.store.draft) !== JSON.stringify(lesson.start);
    this.element.classList.toggle("predicting", choice === null);
    this.panel.render(this.#state, { missing: this.#missing, passed, edited });
    lessons.forEach((each, index) =>
      setText(this.picker.options[index], `${index + 1}. ${each.title}${progress.of(each).done ? " ✓" : ""}`),
    );
    setText(this.tally, `${lessons.filter((each) => progress.of(each).done).length} of ${lessons.length} done`);
  }
}
