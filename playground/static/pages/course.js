// The Course page: a lesson beside the bench, and the way from one lesson to the next.
import { Bench } from "../bench.js";
import { Channel } from "../channel.js";
import { showShare } from "../dialogs/share.js";
import { button, fill, h, reveal } from "../dom.js";
import { valueAt, withValue } from "../draft.js";
import { isAtEnd } from "../player/phases.js";
import { PROMPT_TAB } from "../player/player.js";
import { onProgressChange, progressIn } from "../my-work/progress.js";
import { Store } from "../my-work/store.js";
import { Notice } from "../notice.js";
import { Contents } from "./course-contents.js";
import { LessonPanel } from "./course-lesson.js";
import { forget, hasNewChecks, hasOnlyOlderWork, latestLesson, progressOf, record, recordPass, recordVisit, startsAfresh, withdrawPass } from "./course-progress.js";

export const styles = ["pages/course.css"];

export default async function start(root, app, lifetime) {
  const { packs, error } = await app.requestOnce("course-setup");
  if (lifetime.aborted) return;
  if (error) return fill(root, h("p.message", { "data-tone": "none" }, error));
  const channel = new Channel(app, "course", lifetime);
  const course = new Course(new Bench(app, channel, lifetime), packs.map(withPlaces));
  channel.compose = () => course.compose();
  channel.onResponse = (response) => course.receive(response);
  fill(app.toolbar, course.toolbar);
  fill(root, course.element);
  addEventListener("hashchange", () => location.pathname === course.path && course.followLink(), { signal: lifetime });
  course.followLink();
  // Once this tab has finished with a change of its own, only another tab's is left to catch up on.
  onProgressChange(() => queueMicrotask(() => lifetime.aborted || course.catchUp()), lifetime);
}

function withPlaces({ lessons, ...rest }) {
  const pack = { ...rest };
  pack.lessons = lessons.map((lesson, index) => ({ ...lesson, pack, number: index + 1, isLast: index === lessons.length - 1 }));
  return pack;
}

class Course {
  lesson = null;
  path = location.pathname;
  /** The check's latest verdict: undefined until there is one, null if the scenario cannot run. */
  #missing;
  /** What that verdict is about, and what the next will be about. */
  #judged;
  #sent;
  /** Where to put the player, "first" or "last", when the awaited run arrives. */
  #landing = null;
  #wasPredicted;
  /** A verdict ticks once, or two tabs with different versions of a lesson would take turns for ever. */
  #mayTick = false;
  /** In the lesson's own pane, since the player is hidden until the prediction. */
  #changed = new Notice();
  /** A prediction came before the run, while Next was hidden and could not take the focus. */
  #owesFocus = false;
  /** The notice that points to the lesson's pane, which is untrue of the next lesson. */
  #pointer;

  constructor(bench, packs) {
    const { app, player } = bench;
    Object.assign(this, { bench, packs, contents: new Contents(packs) });
    const actions = {
      predict: (choice) => this.#predict(choice),
      fill: (blank, choice) => this.#fill(blank, choice),
      answer: (index, choice) => record(this.lesson, { answers: this.#state.answers.with(index, choice) }),
      help: () => this.#help(),
      startOver: () => this.#startOver(),
      next: () => this.#next(),
    };
    this.panel = new LessonPanel(actions, this.contents.courses, app.base);
    this.panel.scroller.before(this.#changed.element);
    const share = button("Share", () => showShare(app, bench.store.draft));
    this.toolbar = [this.contents.tally, this.contents.picker, share, bench.presentButton];
    this.element = h("div.course", {}, this.panel.element, this.panel.prediction, bench.element);
    bench.panes.arrange(this.element, ["lesson", "editor", "player"]);

    player.transcript.mayChange = (part) => this.lesson.mayChange.some((allowed) => allowed === part || (allowed === "replies" && part !== "rules"));
    bench.onRefresh = () => this.#render();
    const annotate = player.onMove;
    player.onMove = (place, moved) => {
      annotate(place, moved);
      this.#noteLooking(place);
    };
  }

  /** The solution is a piece of its own, which holds the way back to the learner's. */
  get #showsSolution() {
    return Boolean(this.bench.store.value.own);
  }

  /** The solution's answers stand in for the learner's while it is shown, and are never stored. */
  get #state() {
    const { lesson } = this;
    const state = progressOf(lesson);
    if (!this.#showsSolution) return state;
    return { ...state, corrected: lesson.checksPrediction ? lesson.prediction.answer : null, answers: lesson.questions.map(({ answer }) => answer) };
  }

  get #attempt() {
    const { choice, corrected, answers } = this.#state;
    return { lesson: this.lesson.id, choice: corrected ?? choice, answers };
  }

  get #fingerprint() {
    return JSON.stringify([this.#attempt, this.bench.store.draft]);
  }

  /** Open the lesson that the address names, or else the one that was open last. */
  followLink() {
    const named = this.packs.flatMap(({ lessons }) => lessons).find(({ id }) => `#${id}` === location.hash);
    const lesson = named ?? this.lesson ?? latestLesson(this.packs);
    history.replaceState(history.state, "", `#${lesson.id}`);
    if (lesson !== this.lesson) this.#open(lesson);
  }

  catchUp() {
    if ((this.#state.choice !== null) !== this.#wasPredicted) return this.#setStage();
    if (this.#fingerprint !== this.#sent) this.bench.send();
    this.#render();
  }

  compose() {
    this.#sent = this.#fingerprint;
    return { ...this.bench.compose(), ...this.#attempt };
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
      if (this.#owesFocus && document.activeElement === document.body) bench.player.transport.buttons.next.focus();
      this.#owesFocus = false;
    }
    if (settled) [this.#missing, this.#judged, this.#mayTick] = [response.missing ?? null, this.#sent, true];
    if (settled && this.#missing?.length && this.#state.done && !this.#showsSolution && hasNewChecks(this.lesson)) {
      withdrawPass(this.lesson);
      this.#changed.show("This lesson’s check has changed since you passed it. Your work is kept.");
    }
    this.#render();
  }

  #open(lesson) {
    const { bench } = this;
    [this.lesson, this.#missing] = [lesson, undefined];
    recordVisit(lesson);
    this.contents.picker.value = lesson.id;
    this.panel.open(lesson);
    this.element.scrollTop = 0;
    bench.notice.clear();
    if (this.#pointer?.isConnected) bench.app.notice.clear();
    bench.panes.show("lesson");
    bench.use(Store.at(lesson.key, lesson.start));
    this.#setStage();
    if (!startsAfresh(lesson)) return this.#changed.clear();
    withdrawPass(lesson);
    this.#changed.show(`This lesson has changed since you worked on it, so it starts afresh.${hasOnlyOlderWork(lesson) ? " Your earlier edits are in My work." : ""}`);
  }

  /** Put the bench as a lesson begins. Until its run arrives, the player holds another one. */
  #setStage() {
    const { editor, models, player } = this.bench;
    const { choice, looked } = this.#state;
    const asModel = this.lesson.beTheModel && choice !== null;
    const seen = looked && !this.bench.presenting;
    this.#wasPredicted = choice !== null;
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
  }

  #predict(choice) {
    const { lesson, panel } = this;
    const { transport } = this.bench.player;
    // An older tab may still be asking for a prediction that another has made.
    if (this.#state.choice !== null && !this.#wasPredicted) return this.catchUp();
    const isFirst = this.#state.choice === null;
    record(lesson, isFirst ? { choice } : { corrected: choice });
    [this.#missing, this.#wasPredicted] = [undefined, true];
    this.bench.send();
    this.#render();
    if (!isFirst) return panel.next.focus();
    // First, or showing the run that awaits no person would count as seeing its end.
    if (lesson.beTheModel) this.#setStage();
    this.bench.panes.show("player");
    if (lesson.beTheModel) return;
    transport.first();
    transport.buttons.next.focus();
    this.#owesFocus = Boolean(this.#landing);
  }

  #fill({ key }, choice) {
    const { store } = this.bench;
    const { replies } = store.draft;
    // The learner may have deleted the reply that has the blank.
    const lost = key.startsWith("replies.") && valueAt(store.draft, key) === undefined;
    const draft = lost ? { ...store.draft, replies: [...replies, ...this.lesson.start.replies.slice(replies.length)] } : store.draft;
    store.change("your choice", withValue(draft, key, choice));
  }

  #help() {
    const { lesson, bench } = this;
    const { hints } = this.#state;
    if (this.#showsSolution) return this.#switchTo("back to your own", bench.store.value.own);
    if (hints < lesson.hints.length) return record(lesson, { hints: hints + 1 });
    record(lesson, { solution: true });
    this.#switchTo("solution", { value: { draft: lesson.solution, own: bench.store.bookmark } });
    this.#landing = "last";
    bench.player.tabs.choose("Transcript");
    this.#showWhatTheSolutionChanged();
  }

  #showWhatTheSolutionChanged() {
    const { start, solution } = this.lesson;
    const { tabs, rules } = this.bench.editor;
    const changed = (key) => JSON.stringify(valueAt(solution, key)) !== JSON.stringify(valueAt(start, key));
    const rule = this.bench.app.setup.rules.groups.flatMap(([, fields]) => fields).find(({ key }) => changed(key));
    tabs.choose(changed("tools") ? "Tools" : rule ? "Rules" : "Replies");
    const label = [...rules.element.querySelectorAll("label")].find((each) => each.textContent === rule?.label);
    if (!label) return;
    label.closest("details")?.setAttribute("open", "");
    reveal(rules.element, label.parentElement);
  }

  #startOver() {
    const { lesson, bench } = this;
    const stored = () => progressIn(lesson.pack.id).lessons[lesson.id];
    let other = stored();
    // The tick, the prediction and the answers come and go with the edits.
    const swapProgress = () => {
      const { choice = null, corrected = null, answers = [], looked = false, hints = 0, done = false } = other ?? {};
      other = stored();
      record(lesson, { choice, corrected, answers, looked, hints, done });
    };
    forget(lesson);
    this.#switchTo("start over", { value: { draft: lesson.start } }, swapProgress);
    this.#setStage();
    const { store } = bench;
    const { id } = store;
    const takeBack = () => {
      while (bench.store === store && store.id === id && store.undoLabel) store.undo();
    };
    bench.app.notice.show("This lesson starts afresh.", { action: ["Take that back", takeBack], brief: true });
    this.panel.scroller.scrollTop = 0;
  }

  /** Can be undone. */
  #switchTo(label, bookmark, onTravel) {
    this.#missing = undefined;
    this.bench.load(label, bookmark, { foreign: false, onTravel });
    this.bench.startOnNextRun = false;
  }

  #next() {
    const { pack, number, isLast } = this.lesson;
    if (isLast) return this.bench.app.navigate("write-the-loop");
    location.hash = pack.lessons[number].id;
    this.followLink();
    this.panel.focus();
  }

  #noteLooking(place) {
    const { view } = this.bench.player;
    const { choice, looked } = this.#state;
    if (this.#landing || looked || choice === null || view.waiting || !isAtEnd(view, place)) return;
    record(this.lesson, { looked: true });
    this.#pointToLesson("That was the whole run.", "See your task");
    this.#followTheEnd();
  }

  /** The surprise is over. From now on, show all that an edit does, even if the run grows. */
  #followTheEnd() {
    const { player, presenting } = this.bench;
    if (presenting) return;
    player.setHideAhead(false);
    player.transport.last();
  }

  /** If another pane has the screen. */
  #pointToLesson(text, label, tone = "none") {
    const { panes, app } = this.bench;
    if (!panes.only || panes.only === "lesson") return false;
    app.notice.show(text, { tone, action: [label, () => panes.show("lesson")], brief: true });
    this.#pointer = app.notice.element.firstChild;
    return true;
  }

  #render() {
    const { bench, lesson } = this;
    const { draft } = bench.store;
    const { choice, looked, done } = this.#state;
    const solution = this.#showsSolution;
    // A pass holds only for the very work that was judged. A failure can stand until the next verdict.
    if (this.#missing?.length === 0 && this.#judged !== this.#fingerprint) this.#missing = undefined;
    const passed = choice !== null && this.#missing?.length === 0 && (looked || !lesson.checksPrediction);
    const ticks = passed && !solution && this.#mayTick;
    const isNewlyDone = ticks && !done;
    if (ticks) {
      this.#mayTick = false;
      recordPass(lesson);
    }
    if (isNewlyDone && !looked) this.#followTheEnd();
    this.element.classList.toggle("predicting", choice === null);
    this.panel.render(this.#state, { draft, missing: this.#missing, passed, solution });
    if (isNewlyDone && !this.#pointToLesson(`✓ Lesson ${lesson.number} is done.`, "Go on", "good")) this.panel.announceIfOutOfSight(bench.app.notice);
    this.contents.render(lesson);
    // The board says no more than the learner has been told.
    const told = this.panel.withholdsCheck(looked, draft) ? [] : this.#missing;
    const unmet = this.#missing === null ? "The scenario does not run." : told && (told[0]?.sentence ?? null);
    const failing = choice !== null && !solution ? unmet : undefined;
    bench.app.classroom?.inLesson({ pack: lesson.pack.id, id: lesson.id, failing });
  }
}
