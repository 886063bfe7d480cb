// Presenting: the player alone, in large type, with the ending hidden. A reply is edited where it
// stands in the transcript; a click on any other line brings in the tab that it came from.
import { button, h, setText } from "./dom.js";
import { menuButton } from "./editor/menu.js";
import { ReplyBox } from "./editor/replybox.js";
import { REPLY, isAtEnd } from "./player/phases.js";

const CLICKER = { PageUp: -1, PageDown: 1 };

export class Presenter {
  on = false;
  button = button("Present", () => (this.on ? this.#stop() : this.start()), "roomy");
  #editButton = button("Edit reply", () => (this.#busy ? this.#finishEditing() : this.#editCurrent()), "edit-reply", { hidden: true });
  /** The reply that is open in the transcript, as {id, step, box}. */
  #editing = null;
  #peeking = false;
  /** Where a presentation was left, as {id, place}. Until the run is seen out, its later replies stay covered. */
  #left = null;
  #covering = false;
  #hidBefore = false;

  constructor(bench, lifetime) {
    this.bench = bench;
    bench.player.tabs.list.after(this.#editButton);
    document.addEventListener("keydown", (event) => this.#key(event), { signal: lifetime });
  }

  get #busy() {
    return Boolean(this.#editing) || this.#peeking;
  }

  /** A click on a line of the transcript. */
  pick(step, source) {
    const { editor, store } = this.bench;
    if (!this.on) return editor.showSource(step, source);
    this.#finishEditing();
    if (source.author === "model") return this.#edit(step);
    this.#peeking = true;
    this.#render();
    editor.showSource(step, { ...source, line: source.line ?? definingLine(store.draft.tools, source.call) });
  }

  /** After each change to the draft, the run or the place in it. */
  follow(moved = false) {
    const { player, store, editor } = this.bench;
    const card = editor.script.cards[this.#editing?.step];
    if (this.#editing && (moved || !card || this.#editing.id !== store.id)) this.#finishEditing();
    if (this.#editing) {
      this.#editing.box.mirror(card.active.box);
      player.transcript.revealStep(this.#editing.step);
    }
    const seenOut = !player.transport.hideAhead || (player.view && isAtEnd(player.view, player.transport.place));
    if (seenOut || this.#left?.id !== store.id) this.#covering = false;
    this.#render();
  }

  start() {
    const { player, store } = this.bench;
    const { transport, view } = player;
    if (!view) return;
    this.bench.panes.show("player");
    const resumes = this.#left?.id === store.id && this.#left.place === JSON.stringify(transport.place);
    const { step, phase } = transport.place;
    // From the end there is nothing to present.
    const fromTheStart = !resumes && isAtEnd(view, transport.place);
    if (!this.#covering) this.#hidBefore = transport.hideAhead;
    this.on = transport.clicker = true;
    player.setHideAhead(true);
    if (fromTheStart) transport.first();
    else transport.goTo(step, phase);
    // Left on the Present button, Space would end the presentation.
    transport.buttons.next.focus();
  }

  #stop() {
    const { player, store, editor } = this.bench;
    const { transport, view } = player;
    this.#finishEditing();
    const unfinished = transport.hideAhead && !isAtEnd(view, transport.place);
    this.#left = { id: store.id, place: JSON.stringify(transport.place) };
    // A lesson's prediction shows the room every reply on purpose.
    this.#covering = unfinished && !editor.element.offsetParent;
    this.on = transport.clicker = false;
    player.setHideAhead(unfinished || this.#hidBefore);
    transport.refresh(true);
  }

  #editCurrent() {
    const { transport, view } = this.bench.player;
    // A prompt that waits for its reply has none to edit.
    const step = Math.min(transport.place.step, view.steps.findLastIndex((each) => each.pieces.length));
    if (step === transport.place.step && transport.place.phase < REPLY) transport.goTo(step, REPLY);
    this.#edit(step);
  }

  #edit(step) {
    const { editor, player, store, models } = this.bench;
    const { script } = editor;
    if (!script.card(step) || models.mode === "live") return;
    const report = (text, label) => {
      const { key } = script.card(step).active;
      if (label) script.replace(label, step, key, text);
      else script.type(step, key, text);
    };
    const box = new ReplyBox(`Reply ${step + 1}`, `step ${step + 1}`, report, () => script.starter);
    const caret = h("span", { "aria-hidden": "true" }, " ▾");
    const breakIt = menuButton(["Break it", caret], () => script.breakMenu(step));
    const row = h("div.row", { "data-author": "model" }, h("span.who", {}, "Model"), h("div.in-place", {}, box.element, breakIt));
    player.tabs.choose("Transcript");
    this.#editing = { id: store.id, step, box };
    player.transcript.replaceReply(step, row);
    player.transport.refresh(false);
    box.input.focus();
  }

  #finishEditing() {
    if (!this.#busy) return;
    const { transcript, transport } = this.bench.player;
    if (this.#peeking) this.bench.editor.tabs.choose("Replies");
    [this.#editing, this.#peeking] = [null, false];
    transcript.replaceReply(null);
    this.bench.panes.show("player");
    transport.refresh(false);
    transport.buttons.next.focus({ preventScroll: true });
  }

  #render() {
    const { classList } = this.bench.element;
    classList.toggle("presenting", this.on);
    classList.toggle("peeking", this.#peeking);
    classList.toggle("covering", this.#covering || (this.#peeking && this.bench.player.transport.hideAhead));
    this.#editButton.hidden = !this.on;
    setText(this.#editButton, this.#busy ? "Done editing" : "Edit reply");
    setText(this.button, this.on ? "Stop presenting" : "Present");
  }

  #key(event) {
    if (!this.on || event.defaultPrevented || event.target.closest?.("dialog, [role=menu]")) return;
    if (event.key === "Escape") return this.#busy ? this.#finishEditing() : this.#stop();
    // The player leaves a text box its keys, but a clicker has no others.
    if (!this.#busy || !CLICKER[event.key]) return;
    event.preventDefault();
    this.#finishEditing();
    this.bench.player.transport.move(CLICKER[event.key]);
  }
}

/** The line of the code at which the tool of this call begins, or 0. Large type shows few at once. */
function definingLine(code = "", call = "") {
  const opening = `def ${call.split("(")[0]}(`;
  return code.split("\n").findIndex((line) => line.replace(/^async /, "").startsWith(opening)) + 1;
}
