// The editor beside the player. Edits go to the server, and the run that comes back to both.
import { button, h, withStop } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { Models } from "./editor/models.js";
import { Notice } from "./notice.js";
import { Panes } from "./panes.js";
import { stepsKnown } from "./player/phases.js";
import { Player } from "./player/player.js";
import { Presenter } from "./presenting.js";
import { onPieceChange } from "./my-work/pieces.js";

export const FROM_OUTSIDE = "This scenario came from outside, or from an earlier visit: read its Tools tab before you run it.";
const TRUSTED = "Trusted mode: tools run with this computer's files and network, on Ctrl+Enter.";

export class Bench {
  store = null;
  /** Passing messages, and the standing reason why the transcript is out of date. */
  notice = new Notice();
  #stale = new Notice();
  #warning = new Notice();
  #writtenBefore = new Set();
  #problem = null;
  #late = false;
  #shown = {};
  #sent = {};

  constructor(app, channel, lifetime) {
    const { setup } = app;
    Object.assign(this, { app, channel });
    this.panes = new Panes(this, lifetime);
    this.models = new Models(this, lifetime);
    this.editor = new Editor(this, setup.rules);
    this.player = new Player({
      loop: setup.loop,
      lifetime,
      onPick: (step, source) => this.presenter.pick(step, source),
      onGoal: (action) => this.editor.actOnGoal(action),
      onFix: (step, fix) => this.#fix(step, fix),
      onFormat: (format) => this.editor.rewriter.moveTo(format),
      onMove: (place, moved) => this.#annotate(place, moved),
    });
    const trusted = new Notice();
    if (setup.trusted) trusted.show(TRUSTED, { tone: "warn", lasting: true });
    const notices = [trusted, this.#stale, this.#warning, this.notice, this.editor.rewriter.notice, this.editor.tools.recorded.offer];
    this.player.above.append(...notices.map((notice) => notice.element));
    const skip = button("Skip to the player", () => this.player.transport.buttons.next.focus(), "skip");
    this.presenter = new Presenter(this, lifetime);
    this.presentButton = this.presenter.button;
    this.element = h("div.bench", { onkeydown: (event) => this.#key(event) }, skip, this.editor.element, this.player.element);
    this.panes.arrange(this.element, ["editor", "player"]);
    this.editor.script.element.addEventListener("focusin", ({ target }) => this.#followCard(target));
    lifetime.addEventListener("abort", () => this.store && (this.store.onChange = () => {}));
    // Deleting another piece may have made room for this one.
    onPieceChange(() => this.store && this.editor.showWhetherKept(this.store), lifetime);
    channel.compose = () => this.compose();
    channel.onResponse = (response) => this.receive(response);
    channel.onDelay = (late) => {
      this.#late = late;
      this.#showStale();
    };
  }

  get presenting() {
    return this.presenter.on;
  }

  /** Show this store's draft. Code that the host or this project wrote may run at once. */
  use(store) {
    if (this.store) this.store.onChange = () => {};
    this.store = this.app.store = store;
    store.onChange = (typing) => {
      const { draft, pinned, wait } = this.compose();
      const same = draft === this.#sent.draft && pinned === this.#sent.pinned && wait === this.#sent.wait;
      this.refresh();
      if (!same) this.channel.send({ pause: typing });
    };
    this.refresh();
    this.send(!store.edited);
  }

  /** Open another piece of work, as Store.open does. */
  load(label, bookmark, options) {
    this.store.open(label, bookmark, options);
    this.begin();
    this.send(true);
  }

  /** Start afresh, for a scenario that has just been opened. */
  begin() {
    this.notice.clear();
    this.editor.script.element.scrollTop = 0;
    this.startOnNextRun = true;
  }

  refresh() {
    const { store, models } = this;
    const { id, value } = store;
    // Nobody is watching that run any more.
    if (id !== this.#shown.id) models.stopLive(this.#shown.value ?? {}, false);
    this.#shown = { id, value };
    this.#sent = this.compose();
    this.editor.element.inert = models.mode === "live";
    this.editor.set(store, models.mode);
    this.presenter.follow();
    models.render(this.player.view);
    this.#showStale();
    if (store.remark) this.notice.show(store.remark);
    store.remark = "";
    this.onRefresh?.();
  }

  /** Put a message about the draft to the engine, once the engine has seen that draft. */
  async ask(kind, details) {
    await this.channel.settle();
    return this.app.request({ kind, draft: this.store.draft, ...details });
  }

  /** `go` is the person's leave to run tools that reach outside the sandbox. */
  send(go = false) {
    this.channel.send({ go: go && !this.store.foreign });
  }

  compose() {
    const { draft, pinned, value } = this.store;
    // A reply that nobody has written yet is awaited, and is no malformed one.
    if (value.unwritten) return { draft: { ...draft, replies: [] }, pinned, wait: true };
    return { draft, pinned, wait: this.models.mode !== "script" };
  }

  receive({ view, error, problem = error && { kind: "scenario", message: error }, tools, starter, writtenBefore, missingResult, clock, warnings }) {
    this.#problem = problem;
    this.app.timeUsed = clock;
    this.editor.tools.clock.showUsed(clock);
    if (warnings?.length) this.#warning.show(warnings[0], { tone: "warn", lasting: true });
    else this.#warning.clear();
    this.editor.tools.recorded.offerResult(missingResult);
    this.#showStale();
    if (view) {
      this.#writtenBefore = new Set(writtenBefore);
      this.editor.script.starter = starter;
      this.editor.tools.listTools(tools);
      this.editor.rules.warn(view.ruleWarnings);
      this.editor.rewriter.check();
      this.editor.script.addWaysBack(view);
      this.player.show(view, remarksOnFork(writtenBefore));
      this.models.render(view, starter);
      if (this.scrollOnNextRun && this.channel.settled) this.player.transport.refresh(true);
      if (this.channel.settled) this.scrollOnNextRun = false;
      if (this.startOnNextRun && this.channel.settled) this.#startPlayer();
    }
    if (problem) this.editor.tools.showErrors(problem.kind === "tools" ? [problem] : []);
  }

  #startPlayer() {
    const { transport } = this.player;
    this.startOnNextRun = false;
    if (transport.hideAhead) transport.first();
    else transport.last();
  }

  /** A small screen has room for one step, so show the effect of the reply that is being edited. */
  #followCard(field) {
    const { transport } = this.player;
    const step = this.editor.script.cards.findIndex((card) => card?.element.contains(field));
    if (this.element.matches(".compact") && field.matches("textarea, input") && step >= 0 && !transport.hideAhead) transport.goTo(step);
  }

  #fix(step, fix) {
    const shown = this.player.view.steps[step];
    const typed = this.editor.script.card(step)?.active.box.text;
    // A fix for older text would throw away what has been typed since.
    if (typed !== shown.pieces[0].text + (shown.cut ?? "")) return this.send();
    this.editor.script.rewrite(`fix reply ${step + 1}`, step, fix);
    this.player.transcript.element.focus({ preventScroll: true });
  }

  #annotate(place, moved) {
    const { view, transport } = this.player;
    const known = this.store.value.unwritten ? 0 : stepsKnown(view, place, transport.hideAhead);
    this.editor.script.annotate(view, place, { known, writtenBefore: this.#writtenBefore, moved });
    this.presenter.follow(moved);
    if (view.pending) this.models.render(view);
    this.panes.showEffect();
    if (this.#problem) return;
    const raised = view.steps
      .slice(0, known)
      .flatMap((step) => step.findings ?? [])
      .filter(({ code, line }) => code === "tool-error" && (line || !this.store.draft.recorded))
      .map(({ line, evidence, advice }) => ({ line, message: `${withStop(evidence)} ${advice}` }));
    this.editor.tools.showErrors(raised);
  }

  #showStale() {
    const problem = this.#problem;
    const live = this.models.mode === "live";
    this.player.element.classList.toggle("stale", live ? !this.player.view?.waiting : Boolean(problem));
    const say = (text, tone, action) => this.#stale.show(text, { tone, action, lasting: true });
    const stale = this.player.view ? "This transcript is stale. " : "";
    if (this.#late) say(`Waiting for ${this.app.transport.waitingFor}. Your edits are kept here, and will be sent.`, "none");
    else if (!problem || live) this.#stale.clear();
    else if (problem.kind === "scenario") say(stale + problem.message, "bad");
    else if (problem.kind === "tools") {
      const show = () => this.editor.showSource(0, { author: "tool", line: problem.line });
      const place = problem.line ? `, line ${problem.line}` : "";
      say(`${stale}Tool code${place}: ${problem.message}`, "bad", ["Show me", show]);
    } else {
      const run = () => ((this.store.foreign = false), this.send(true));
      const why = this.store.foreign ? FROM_OUTSIDE : problem.message;
      say(stale + why, "warn", ["Run the tools", run]);
    }
  }

  #key(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    this.send(true);
    event.preventDefault();
  }
}

export function remarksOnFork(writtenBefore = []) {
  const remark = { kind: "old", text: "Written before the edit: a real model might not say this now." };
  return new Map(writtenBefore.map((number) => [number - 1, remark]));
}
