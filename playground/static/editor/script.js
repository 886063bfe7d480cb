// The Replies tab: the cards, and every change that can be made to the list of them.
import { appendBatched, button, h, removeBatched, reveal, setText } from "../dom.js";
import { asEdited, withValue } from "../draft.js";
import { Card } from "./card.js";
import { closeMenuIn } from "./menu.js";

const MANY_CARDS = 60;
// A script with more replies has cards for one page of them at a time.
const [MOST_CARDS, PAGE] = [100, 10];

export class Script {
  /** By the reply's index, with holes for those on other pages. */
  cards = [];
  #first = 0;
  #annotation = null;
  #turns = [-1, 1].map((direction) => button("", () => this.#turn(direction), "link", { hidden: true }));
  /** The text that a new reply starts with, in the current format. */
  starter = "";
  #piece;
  #shown;
  #broken = new Map();
  #list = h("div.cards");
  #origin = h("p.muted.origin");

  constructor(bench) {
    this.bench = bench;
    const plus = h("span", { "aria-hidden": "true" }, "+ ");
    this.addButton = button([plus, "Add reply"], () => this.#add());
    this.element = h("div.scroll.script", {}, this.#turns[0], this.#list, this.#turns[1], h("div.under", {}, this.addButton, this.#origin));
  }

  get #replies() {
    return this.bench.store.draft.replies;
  }

  set({ replies }) {
    const { store } = this.bench;
    if (store.id !== this.#piece) {
      for (const box of this.cards.flatMap((card) => card.boxes)) box.leaveRaw();
      this.#broken.clear();
    }
    if (replies !== this.#shown) closeMenuIn(this.bench.element);
    [this.#piece, this.#shown] = [store.id, replies];
    this.#draw(this.#first);
    this.#origin.hidden = this.bench.models.mode !== "script";
    this.#showOrigin();
  }

  #showOrigin() {
    const model = this.bench.store.draft.recorded_from;
    const origin = this.bench.player.view?.logged ? "Imported from a log" : "A script stands in for the model";
    setText(this.#origin, model ? `Recorded from ${model}` : origin);
  }

  /** Draw the page of cards that has this reply. */
  #draw(index) {
    const { replies, format } = this.bench.store.draft;
    const chat = this.bench.app.setup.chatFormats.includes(format);
    const size = replies.length > MOST_CARDS ? PAGE : MOST_CARDS;
    const first = Math.floor(Math.max(0, Math.min(index, replies.length - 1)) / size) * size;
    const end = Math.min(first + size, replies.length);
    this.cards.splice(first === this.#first ? end : 0).forEach((card) => removeBatched(card.element));
    this.#first = first;
    for (let at = first; at < end; at++) {
      if (!this.cards[at]) appendBatched(this.#list, at - first, (this.cards[at] = new Card(at, this)).element);
      this.cards[at].set(replies[at], chat);
    }
    this.#list.classList.toggle("many", end - first > MANY_CARDS);
    [[first, "earlier"], [replies.length - end, "later"]].forEach(([number, which], side) => {
      this.#turns[side].hidden = !number;
      setText(this.#turns[side], number ? `${number.toLocaleString("en")} ${which} ${number === 1 ? "reply" : "replies"}` : "");
    });
  }

  /** The card of this reply, if there is one. Its page is turned to. */
  card(index) {
    if (this.cards[index] || !(index in this.#replies)) return this.cards[index];
    this.#draw(index);
    if (this.#annotation) this.#annotateCards(...this.#annotation);
    return this.cards[index];
  }

  #turn(direction) {
    const { element } = this.card(direction < 0 ? this.#first - 1 : this.#first + PAGE);
    element.querySelector(".head > :last-child").focus();
  }

  annotate(view, place, state) {
    this.#annotation = [view, place, state];
    this.#showOrigin();
    const card = state.moved && this.card(place.step);
    this.#annotateCards(view, place, state);
    if (card) reveal(this.element, card.element);
  }

  #annotateCards(view, place, { known, writtenBefore }) {
    this.cards.forEach((card, index) =>
      card.annotate(view.steps[index], {
        concealed: index >= known,
        current: index === place.step,
        writtenBefore: writtenBefore.has(index + 1),
      }),
    );
  }

  goTo(index) {
    this.bench.player.transport.goTo(index);
  }

  focus(index) {
    this.card(index)?.active.box.input.focus();
  }

  type(index, key, value) {
    this.bench.store.type(`reply ${index} ${key}`, this.#with(index, key, value));
  }

  replace(label, index, key, value) {
    this.bench.store.change(label, this.#with(index, key, value));
  }

  /** Put new text where the run read this step's reply, and show what comes of it. */
  rewrite(label, index, text) {
    if (!this.card(index)) return;
    this.replace(label, index, this.cards[index].active.key, text);
    this.goTo(index);
    this.bench.scrollOnNextRun = true;
  }

  async breakMenu(index) {
    const details = { text: this.card(index).active.box.text, number: index + 1 };
    const { entries, fields, error } = await this.bench.ask("breakages", details);
    const step = this.bench.player.view?.steps[index];
    const wayBack = step?.pieces.length && !step.findings && { fix: details.text, fields, restores: true };
    if (!entries?.length) return [{ label: error ?? "This reply has no action or answer to break." }];
    return entries.map(([label, hint, reply]) => ({
      label,
      hint,
      action: () => {
        if (wayBack) this.#broken.set(index, { reply, code: hint, wayBack });
        this.rewrite(`break reply ${index + 1}`, index, reply);
        this.bench.panes.show("player");
      },
    }));
  }

  /** After Break it, Fix puts back the very reply that was broken: a break may have removed something. */
  addWaysBack({ steps }) {
    for (const [index, { reply, code, wayBack }] of this.#broken) {
      const { pieces, findings = [] } = steps[index] ?? {};
      const finding = findings.find((each) => each.code === code);
      if (!finding || pieces[0]?.text !== reply) continue;
      const fixable = findings.filter((each) => each.fix != null);
      for (const each of fixable.length ? fixable : [finding]) if (each.fix !== wayBack.fix) Object.assign(each, wayBack);
    }
  }

  cardMenu(index) {
    const replies = this.#replies;
    const entry = replies[index];
    const arrange = (label, list, focus) => () => {
      this.#arrange(`${label} reply ${index + 1}`, list);
      if (this.card(focus)) this.cards[focus].element.querySelector(".head > :last-child").focus();
      else this.addButton.focus();
    };
    const moved = (to) => replies.toSpliced(index, 1).toSpliced(to, 0, entry);
    const { app, models } = this.bench;
    return [
      { label: "Go to this step", action: () => (this.goTo(index), this.bench.panes.show("player")) },
      { label: "Duplicate", action: arrange("duplicate", replies.toSpliced(index, 0, entry), index + 1) },
      index > 0 && { label: "Move up", action: arrange("move", moved(index - 1), index - 1) },
      index < replies.length - 1 && { label: "Move down", action: arrange("move", moved(index + 1), index + 1) },
      { label: "Delete", action: arrange("delete", replies.toSpliced(index, 1), index) },
      { label: "Add a rule", hint: "react to what came before", action: () => this.#addRule(index) },
      !app.scriptOnly && { label: "Be the model from here", action: () => models.takeOver(index + 1) },
      !app.scriptOnly && { label: "Continue live from here", action: () => models.runLive(index + 1) },
    ];
  }

  #with(index, key, value) {
    return withValue(asEdited(this.bench.store.draft), `replies.${index}${key && `.${key}`}`, value);
  }

  #arrange(label, replies) {
    this.bench.store.change(label, { ...asEdited(this.bench.store.draft), replies });
  }

  #add() {
    this.#arrange("add reply", [...this.#replies, this.starter]);
    this.focus(this.#replies.length - 1);
    // The starter is only a sample, which typing replaces.
    this.cards.at(-1).box.input.select();
    this.element.scrollTop = this.element.scrollHeight;
  }

  #addRule(index) {
    const entry = this.#replies[index];
    const text = entry.default ?? entry;
    const rules = [...(entry.rules ?? []), { contains: "Error", reply: text }];
    this.replace("add rule", index, "", { rules, default: text });
    [...this.cards[index].element.querySelectorAll(".rule input")].at(-1).select();
  }
}
