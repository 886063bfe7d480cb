// Who gives the next reply when the script is used up: nobody, the person, or a live model.
// Taking over makes a new piece of work, so the script that it came from stays whole.
import { showModel } from "../dialogs/model.js";
import { button, fill, h, setText } from "../dom.js";
import { asEdited } from "../draft.js";
import { isAtEnd } from "../player/phases.js";
import { PROMPT_TAB } from "../player/player.js";
import { withoutScript } from "../my-work/given.js";
import { liveEvents, startLive } from "../my-work/live.js";

export class Models {
  /** A lesson sets this, to make the person the model of a scenario that has no script. */
  personFirst = false;
  #reply = h("textarea.mono", { "aria-label": "Your reply as the model", rows: 3, spellcheck: "false", "data-own-undo": true });
  #arriving = h("pre.text");
  #pending = h("pre.text");
  #reason = h("input", { "aria-label": "Reason for denying", placeholder: "Reason, which the model reads", maxlength: 1000, "data-own-undo": true });
  // The pieces that a live model wrote. It goes on with them after a decision.
  #writtenLive = new Set();

  constructor(bench, lifetime) {
    this.bench = bench;
    this.#reply.addEventListener("input", () => bench.store.keep({ typing: this.#reply.value }, true));
    this.#reply.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#send();
    });
    const send = button("Send reply", () => this.#send(), "primary", { title: "Ctrl+Enter" });
    this.personPanel = h("div.turn", {}, h("b", {}, "You are the model. What do you write next?"), this.#reply, send);
    const stop = button("Stop", () => this.stopLive(bench.store.value, true));
    this.livePanel = h("div.turn", {}, h("b", {}, "The live model is writing…"), this.#arriving, stop);
    const deny = () => this.#decide(this.#reason.value.trim() ? `no: ${this.#reason.value.trim()}` : "no");
    this.#reason.addEventListener("keydown", (event) => event.key === "Enter" && deny());
    const choices = h("div.choices", {}, button("Approve", () => this.#decide("yes"), "primary"), this.#reason, button("Deny", deny));
    this.approvalPanel = h("div.turn.approval", { role: "group", "aria-label": "Approval" }, h("b", {}, "May this call run?"), this.#pending, choices);
    const listen = (type, listener) =>
      liveEvents.addEventListener(type, (event) => event.detail.id === bench.store?.id && listener(event), { signal: lifetime });
    listen("text", ({ detail: { text, warning } }) => {
      this.#showArriving(text);
      if (warning) bench.notice.show(warning, { tone: "warn", lasting: true });
    });
    listen("end", (event) => this.#liveEnded(event));
  }

  /** "script", "you" or "live". */
  get mode() {
    const { live, mode } = this.bench.store.value;
    return live ? "live" : (mode ?? (this.personFirst ? "you" : "script"));
  }

  menu() {
    if (this.mode === "live") return [{ label: "Stop the live model first." }];
    return [
      { label: "Script", hint: "the written replies", action: () => this.#backToScript() },
      { label: "Be the model", hint: "type each reply yourself", action: () => this.takeOver(0) },
      { label: "Live model…", hint: "a real one, from step 1", action: () => this.#chooseServer(0) },
    ];
  }

  /** Keep the first `kept` replies, and wait for the person to type the rest. */
  takeOver(kept) {
    const { store, player } = this.bench;
    const from = (this.mode === "you" && store.value.from) || store.bookmark;
    const value = { ...withoutScript(store, kept, this.#decidedIn(kept)), mode: "you", from };
    store.open("be the model", { value }, { foreign: store.foreign });
    this.bench.panes.show("player");
    player.tabs.choose(PROMPT_TAB);
    player.transport.last();
  }

  /** Show the panel that the run is waiting on, if any. */
  render(view, starter) {
    const { below, tabs, transport } = this.bench.player;
    const yourTurn = this.mode === "you" && view?.waiting;
    const asking = view?.pending && (!transport.hideAhead || isAtEnd(view, transport.place));
    const panel = this.mode === "live" ? this.livePanel : yourTurn ? this.personPanel : asking ? this.approvalPanel : null;
    if (asking) setText(this.#pending, view.pending);
    const typing = this.bench.store.value.typing ?? "";
    if (starter) this.#reply.placeholder = starter;
    if (this.#reply.value !== typing) this.#reply.value = typing;
    if (this.sent && this.bench.channel.settled) {
      this.sent = false;
      transport.last();
      if (!yourTurn) tabs.choose("Transcript");
    }
    if (below.firstChild === panel) return;
    fill(below, panel);
    if (yourTurn) this.#reply.focus({ preventScroll: true });
  }

  /** With the model that was used last, if there was one. */
  runLive(kept, decided = this.#decidedIn(kept)) {
    const { app, store, notice, player } = this.bench;
    if (!app.lastModel) return this.#chooseServer(kept);
    notice.clear();
    this.#showArriving("");
    startLive(app, store, kept, app.lastModel.server, decided);
    this.bench.panes.show("player");
    player.tabs.choose("Transcript");
    player.transport.last();
  }

  /** Unless `atOnce`, the reply that is being written is paid for, and so still collected. */
  stopLive({ live }, atOnce) {
    if (live) this.bench.app.request({ kind: "live-stop", run: live.run, at_once: atOnce });
  }

  /** A decision was given for one call, so it goes when that call's reply does. */
  #decidedIn(kept) {
    return (this.bench.player.view?.steps ?? []).slice(0, kept).reduce((sum, step) => sum + (step.decisions ?? 0), 0);
  }

  #decide(decision) {
    const { store, player, channel } = this.bench;
    // A second click must not decide a call that has not been shown yet.
    if (!channel.settled || player.element.matches(".stale")) return;
    const approvals = [...(store.draft.approvals ?? []), decision];
    const steps = player.view.steps.length;
    this.#reason.value = "";
    store.change("your decision", { ...store.draft, approvals });
    if (this.#writtenLive.has(store.id) && steps === store.draft.replies.length) return this.runLive(steps, approvals.length);
    this.sent = !player.transport.hideAhead;
    this.bench.send(true);
    player.transcript.element.focus({ preventScroll: true });
  }

  #showArriving(text) {
    setText(this.#arriving, text);
    this.#arriving.scrollTop = this.#arriving.scrollHeight;
  }

  #liveEnded(event) {
    const { words, warning, again } = event.detail;
    const action = again !== null && ["Try again", () => this.#chooseServer(again)];
    event.preventDefault();
    this.#writtenLive.add(event.detail.id);
    // After the desk has gone back to its script, if it does.
    if (words) queueMicrotask(() => this.bench.notice.show(words, { tone: action || warning ? "warn" : "none", action }));
  }

  #backToScript() {
    const { store, notice } = this.bench;
    const { edited, value } = store;
    if (this.mode !== "you") return;
    if (!value.from) return store.keep({ mode: "script" });
    store.open("back to the script", value.from, { foreign: store.foreign });
    if (edited) notice.show("The script is back. The replies that you gave as the model are in My work.");
  }

  #chooseServer(kept) {
    const { app } = this.bench;
    showModel(app, (server) => {
      app.lastModel = { server };
      this.runLive(kept);
    });
  }

  #send() {
    const { store } = this.bench;
    const text = this.#reply.value;
    if (!text) return;
    this.#reply.value = "";
    store.change("your reply", { ...asEdited(store.draft), replies: [...store.draft.replies, text] });
    store.keep({ typing: "" });
    // Only now, or the run that is still on show would be taken for the one with this reply.
    this.sent = true;
    this.bench.send(true);
  }
}
