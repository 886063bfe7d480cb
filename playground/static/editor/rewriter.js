// A change of format: the offer to rewrite the replies, and the word on how that went.
// The engine reads what each reply is written in, so the notices hold after any edit or Undo.
import { asEdited, withValue } from "../draft.js";
import { Notice } from "../notice.js";

// What each desk last showed. It outlives a visit to another page, which may change the format.
const lastSeen = new WeakMap();

export class Rewriter {
  notice = new Notice();
  #inDoubt = false;
  #offering = false;
  /** The drafts whose replies were rewritten, to which Undo leads back. */
  #rewritten = new WeakSet();

  constructor(bench, defaultFormat) {
    Object.assign(this, { bench, defaultFormat });
  }

  follow(store) {
    const { id, draft } = store;
    const last = lastSeen.get(store);
    lastSeen.set(store, { id, draft });
    const sameFormat = last?.draft.format === draft.format;
    if (last?.id === id && sameFormat && last.draft.replies === draft.replies) return;
    const standing = this.#offering && this.notice.element.hasChildNodes() && last?.id === id;
    this.#inDoubt = last?.id === id && (this.#inDoubt || standing || !sameFormat || this.#rewritten.has(draft));
    if (!standing || !sameFormat) this.#say();
  }

  /** Call when the engine has run the draft. */
  async check() {
    const { store, channel } = this.bench;
    if (!this.#inDoubt || !channel.settled) return;
    const { draft } = store;
    const format = draft.format ?? this.defaultFormat;
    const { sources, changed = [] } = await this.bench.ask("convert", { name: format });
    if (store.draft !== draft || !this.#inDoubt) return;
    this.#inDoubt = false;
    const others = sources?.filter((name) => name !== format) ?? [];
    if (!others.length) return this.#say();
    const all = changed.length === draft.replies.length && changed.length > 1;
    const which = all ? "The replies are" : changed.length > 1 ? `${changed.length} of the replies are` : `Reply ${changed[0]} is`;
    const action = [`Rewrite ${changed.length > 1 ? "them" : "it"} in ${format}`, () => this.moveTo(format)];
    this.#say(`${which} still written in ${others.join(" and ")}.`, { action });
  }

  /** Set the format and rewrite the replies, as one step of Undo. */
  async moveTo(format) {
    const { store, editor } = this.bench;
    const { id, draft } = store;
    const { replies, changed, leftAlone, error } = await this.bench.ask("convert", { name: format });
    if (error) return this.#say(error, { tone: "bad" });
    // That answer would throw away what has been typed since.
    if (store.draft !== draft) return store.id === id && store.draft.format === draft.format && this.moveTo(format);
    const switching = format !== (draft.format ?? this.defaultFormat);
    if (!switching && !changed.length) return this.#say();
    const moved = withValue(changed.length ? { ...asEdited(draft), replies } : draft, "format", format === this.defaultFormat ? undefined : format);
    store.change(switching ? `switch to ${format}` : "rewrite", moved);
    this.#rewritten.add(draft);
    this.#inDoubt = false;
    editor.tabs.choose("Replies");
    const words = [
      switching && `The format is now ${format}.`,
      `Rewrote ${changed.length} of ${replies.length}.`,
      leftAlone.length && `Left alone, as faulty or impossible in ${format}: reply ${leftAlone.join(", ")}.`,
      !["auto", "none"].includes(draft.instructions ?? "auto") && "Your own instructions, under Rules, are as they were.",
    ];
    this.#say(words.filter(Boolean).join(" "));
  }

  #say(text, options = {}) {
    this.#offering = Boolean(options.action);
    if (text) this.notice.show(text, options);
    else this.notice.clear();
  }
}
