// The first visit's one line, and the tour that it offers. The tour only watches the real page:
// what it says follows from the run and the player's place in it.
import { button, h, setText, uniqueId } from "../dom.js";
import { PARSE, PROMPT, REPLY, TOOL, isComplete } from "../player/phases.js";
import { onPieceChange } from "../my-work/pieces.js";
import { preferences, setPreference } from "../my-work/preferences.js";

const EXAMPLE = "healthy-run";
const WHAT_THIS_IS = "An AI agent is a model in a loop: the model writes text, and the loop runs the tools. Edit a reply to see how it fails.";
const STAGES = ["Watch", "Break", "See why", "Fix", "Go on"];
const NEXT = ".transport .primary";
const LOADING = { stage: "Watch", words: "One moment: the example is on its way." };
const WATCHING = {
  [PROMPT]: "Here is one healthy step. The loop sends the question to the model. Press Next.",
  [REPLY]: "The model can only write text. Here it asks for a tool, calc. Press Next.",
  [PARSE]: "The loop reads that text, and finds a tool's name and its input. Press Next.",
  [TOOL]: "The loop runs calc. The model never runs a tool itself. Press Next.",
};

export class Tour {
  #count = h("b");
  #words = h("span", { role: "status" });
  #action = button("", () => this.#act?.(), "primary");
  #act;
  /** While it runs: the piece that it is on, its healthy reply, what to put back, and how far it has got. */
  #run = null;
  #pointedAt = null;
  #starting = false;
  element = h(
    "div.tour",
    { role: "region", "aria-label": "Tour" },
    h("p", {}, this.#count, " ", this.#words),
    this.#action,
    button("✕", () => this.#close(), "quiet", { "aria-label": "Close the tour" }),
  );

  constructor(bench, lifetime) {
    this.bench = bench;
    const { player } = bench;
    const { onMove } = player;
    player.onMove = (place, moved) => {
      onMove(place, moved);
      this.render();
    };
    // It may be closed in another tab.
    onPieceChange(() => this.render(), lifetime);
    lifetime.addEventListener("abort", () => {
      this.#end();
      this.element.remove();
    });
  }

  /** On an example of its own, so the visitor's work is only put aside. */
  async start() {
    const { bench } = this;
    this.#starting = true;
    this.render();
    const { draft, error } = await bench.app.request({ kind: "example", name: EXAMPLE });
    this.#starting = false;
    this.render();
    if (error) return bench.notice.show(error, { tone: "bad" });
    if (!this.element.isConnected) return;
    this.#end();
    const { store, player, editor } = bench;
    const before = { hideAhead: player.transport.hideAhead, foreign: store.foreign, work: store.bookmark, isOwn: store.edited || store.link };
    // The tour asks only for changes to Reply 1. Any other makes the example the visitor's own work.
    const rest = ({ replies, title, description, expect, ...others }) => JSON.stringify([replies.slice(1), others]);
    store.practice = { id: uniqueId(), covers: (edited) => rest(edited) === rest(draft) };
    player.setHideAhead(true);
    bench.load("start the tour", { id: store.practice.id, value: { draft, example: EXAMPLE } }, { foreign: false });
    editor.tabs.choose("Replies");
    player.tabs.choose("Transcript");
    player.transport.first();
    bench.panes.show("player");
    this.#run = { id: store.id, healthy: draft.replies[0], before };
    setPreference("tourSeen", true);
  }

  render() {
    const { store, presenting } = this.bench;
    // The visitor has opened something else.
    if (this.#run && this.#run.id !== store.id) this.#end();
    this.element.hidden = presenting || (!this.#run && Boolean(preferences().tourSeen || store.link));
    const { stage, words, label = "Go on", act, target } = this.#starting ? LOADING : this.#run ? this.#step() : this.#offer();
    setText(this.#count, stage ? `${STAGES.indexOf(stage) + 1} of ${STAGES.length}. ${stage}.` : "");
    setText(this.#words, words);
    setText(this.#action, label);
    // Not `disabled`, which would drop the keyboard's focus.
    this.#action.ariaDisabled = String(!act);
    this.#act = act;
    this.#pointAt(target && this.bench.element.querySelector(target));
  }

  #offer() {
    return { words: WHAT_THIS_IS, label: "Take the one-minute tour", act: () => this.start() };
  }

  #step() {
    const { player, editor, app, startOnNextRun } = this.bench;
    const { transport, view } = player;
    const run = this.#run;
    const [step] = view?.steps ?? [];
    const rewrite = (label, text) => () => editor.script.rewrite(`${label} reply 1`, 0, text);
    const watch = (phase) => ({ stage: "Watch", words: WATCHING[phase], label: "Go on", act: () => transport.move(1), target: NEXT });
    if (startOnNextRun) return LOADING;
    if (!step) return watch(PROMPT);
    if (!editor.script.cards.length) return { stage: "Break", words: "There is no reply left to break.", label: "Start again", act: () => this.start() };

    const finding = step.findings?.[0];
    if (step.statuses?.includes("malformed")) {
      run.broke = true;
      const show = () => {
        run.sawWhy = true;
        player.tabs.choose("Transcript");
        transport.goTo(0);
      };
      if (!run.sawWhy) {
        const words = "The loop cannot read this action, so no tool runs. It writes an error for the model, and that costs a step.";
        return { stage: "See why", words, label: "Go on", act: show, target: ".step .row[data-author=loop] .text" };
      }
      const how = finding?.fix == null ? "Put Reply 1 back as it was." : "Press Fix reply 1, or mend it by typing.";
      const words = `The box in the transcript says what is wrong. ${how}`;
      return { stage: "Fix", words, label: "Do it for me", act: rewrite("fix", run.healthy), target: ".transcript .fix button" };
    }
    const healthy = step.calls?.some((call) => call.verb === "ran" && !call.failed) && step.tone === "good";
    if (run.broke && healthy) {
      const words = "Fixed: the loop runs calc again. The course shows the other ways to fail, some of which raise no error.";
      return { stage: "Go on", words, label: "Start the course", act: () => app.navigate("course") };
    }
    const { place } = transport;
    if (healthy && place.step === 0 && !isComplete(step, place.phase)) return watch(place.phase);
    const lead = healthy ? "The result goes into the transcript, for the model to read." : `That is not a malformed action${finding ? `: “${finding.title}”` : ""}.`;
    const words = `${lead} Now break Reply 1: choose Break it, then Use round brackets.`;
    const broken = run.healthy.replace("[", "(").replace("]", ")");
    return { stage: "Break", words, label: "Do it for me", act: rewrite("break", broken), target: ".card [aria-label^='Break it']" };
  }

  #pointAt(element = null) {
    if (element === this.#pointedAt) return;
    this.#pointedAt?.classList.remove("toured");
    element?.classList.add("toured");
    this.#pointedAt = element;
    // On a phone it may be off the screen. Typing must not be scrolled away from, though.
    if (!element || document.activeElement.matches("textarea")) return;
    // Not in the middle of the player's own drawing.
    queueMicrotask(() => {
      this.bench.panes.show(element.closest(".editor") ? "editor" : "player");
      element.scrollIntoView({ block: "nearest" });
    });
  }

  #close() {
    this.#end();
    setPreference("tourSeen", true);
    this.bench.player.transport.buttons.next.focus({ preventScroll: true });
  }

  /** Put the page back as the tour found it. */
  #end() {
    if (!this.#run) return;
    const { bench } = this;
    const { id, before } = this.#run;
    this.#run = null;
    bench.player.setHideAhead(before.hideAhead || bench.presenting);
    if (bench.store.id === id && (before.isOwn || !bench.store.edited)) bench.load("leave the tour", before.work, { foreign: before.foreign });
    bench.store.practice = null;
  }
}
