// One desk, such as the Playground's: the piece of work that lies on it, and the way back.
// Opening something else replaces nothing, since each is a piece of its own.
import { uniqueId } from "../dom.js";
import { afterEdit, asGiven } from "./given.js";
import * as pieces from "./pieces.js";
import { typingBurst } from "./undo.js";

const MOST_UNDO = 500;
const stores = new Map();

export class Store {
  /** The piece's id, and its value: {draft, …}. It joins My work when it is first changed. */
  id;
  value;
  /** The share link that it came by, with what lay here before. */
  link = null;
  /** Its tool code came from outside, so trusted mode waits for a click before running it. */
  foreign;
  /** Something that happened to the draft, for the page to mention. */
  remark = "";
  /** {id, covers(draft)}: a piece for practice, which stays out of My work while `covers` holds. */
  practice = null;
  onChange = () => {};

  #desk;
  #kind;
  #start;
  #revision;
  #writtenTo;
  #past = [];
  #future = [];
  #burst = null;

  /** One store a desk, so that undo outlives a visit to another page. `draft` is what it starts with. */
  static at(desk, draft, kind = "scenario", example = undefined) {
    if (!stores.has(desk)) stores.set(desk, new Store(desk, draft, kind, example));
    return stores.get(desk);
  }

  /** The Playground's own. */
  static working = ({ opening }) => Store.at(opening.key, opening.draft, "scenario", opening.example);

  constructor(desk, draft, kind, example) {
    [this.#desk, this.#kind, this.#start] = [desk, kind, { id: desk, value: { draft, example } }];
    const choice = pieces.loadChoice(desk);
    const usable = choice && (choice.value || pieces.get(choice.id));
    this.#lay(usable ? choice : (pieces.get(desk) ? this.#start : (pieces.all().find((piece) => piece.desk === desk) ?? this.#start)));
    this.foreign = this.draft !== draft;
    pieces.onPieceChange((id) => (id === null || id === this.id) && this.#catchUp());
  }

  get draft() {
    return this.value.draft;
  }

  get pinned() {
    return this.value.pinned ?? null;
  }

  /** What an example or a link said about its own run. See given.js. */
  get given() {
    return this.value.given ?? (!this.edited && (this.value.example || this.link) ? asGiven(this.draft) : undefined);
  }

  /** Whether this is the visitor's own work, and not an example as it came. */
  get edited() {
    return this.#revision !== undefined;
  }

  get undoLabel() {
    return this.#past.at(-1)?.label;
  }

  get redoLabel() {
    return this.#future.at(-1)?.label;
  }

  /** Enough to come back to this piece, whether or not it was kept. */
  get bookmark() {
    return { id: this.id, value: this.edited ? undefined : this.value, link: this.link };
  }

  /** One step of undo. */
  change(label, draft) {
    this.#remember(label);
    this.#edit(draft, false);
  }

  /** A keystroke. A burst of them in one field is a single step of undo. */
  type(field, draft) {
    const burst = `${field} ${typingBurst()}`;
    if (burst !== this.#burst) this.#remember("typing");
    this.#burst = burst;
    this.#edit(draft, true);
  }

  /** Keep something beside the draft, such as a pinned run. It is no step of undo. */
  keep(keys, typing = false) {
    this.#write({ given: this.given, ...keys }, typing);
  }

  /**
   * Put another piece on the desk: the one with this `id` if it is kept, or else `value`.
   * `own` work joins My work at once. With no `label`, Undo does not lead back.
   * Undo and Redo of this step each call `onTravel`, for what changed with it outside the piece.
   */
  open(label, { id = uniqueId(), value, link = null }, { foreign = true, own = false, onTravel } = {}) {
    if (label) this.#remember(label, onTravel);
    this.foreign = foreign;
    this.#lay({ id, value, link });
    // First, or the choice would hold a second copy of it, and take the room that it needs.
    if (own) this.#write({}, false);
    this.#saveChoice();
    if (!own) this.onChange(false);
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    this.#catchUp();
    const entry = from.pop();
    if (!entry) return;
    to.push(this.#here(entry.label, entry.onTravel));
    this.#burst = null;
    this.foreign ||= entry.value.draft.tools !== this.draft.tools;
    if (entry.id === this.id) return this.#write({ draft: entry.value.draft, unwritten: entry.value.unwritten }, false);
    this.#switchTo(entry);
    if (this.#revision !== entry.revision) this.#forgetEdits();
    entry.onTravel?.();
    this.onChange(false);
  }

  #here(label, onTravel) {
    return { label, onTravel, id: this.id, value: this.value, link: this.link, revision: this.#revision };
  }

  #remember(label, onTravel) {
    this.#past = [...this.#past.slice(1 - MOST_UNDO), this.#here(label, onTravel)];
    [this.#future, this.#burst] = [[], null];
  }

  /** Another tab has changed this piece, and undoing older edits would overwrite that. */
  #forgetEdits() {
    const elsewhere = (entry) => entry.id !== this.id;
    [this.#past, this.#future, this.#burst] = [this.#past.filter(elsewhere), this.#future.filter(elsewhere), null];
  }

  #lay({ id, value, link = null }) {
    const piece = pieces.get(id);
    Object.assign(this, { id, link, value: piece?.value ?? value ?? this.#start.value });
    this.#revision = piece?.revision;
  }

  #switchTo(bookmark) {
    this.#lay(bookmark);
    this.#saveChoice();
  }

  get #isPractice() {
    return this.practice?.id === this.id && !this.edited && !this.pinned && this.practice.covers(this.draft);
  }

  #saveChoice() {
    if (this.#isPractice) return;
    // A link that was opened and never edited is nobody's work to come back to.
    pieces.saveChoice(this.#desk, this.bookmark, { forNewTabs: !this.link });
  }

  #edit(draft, typing) {
    if (this.value.unwritten && draft.replies !== this.draft.replies) this.value = { ...this.value, unwritten: undefined };
    this.#write(this.#kind === "scenario" ? afterEdit(this.draft, draft, this.given) : { draft }, typing);
  }

  #write(keys, typing) {
    const [wasEdited, stored] = [this.edited, pieces.get(this.id)];
    if (stored && stored.revision !== this.#revision) {
      this.#forgetEdits();
      [this.id, this.link] = [uniqueId(), null];
      this.remark = "Another tab had changed this, so your edit went into a copy. Both are in My work.";
    }
    const isNew = !wasEdited || this.id !== this.#writtenTo;
    this.value = { ...this.value, ...keys };
    if (this.#isPractice) return this.onChange(typing);
    [this.#revision, this.#writtenTo] = [uniqueId(), this.id];
    pieces.put(this.id, { kind: this.#kind, desk: this.#desk, revision: this.#revision, value: this.value });
    if (isNew) this.#saveChoice();
    this.onChange(typing);
  }

  #catchUp() {
    const piece = pieces.get(this.id);
    if (piece?.revision === this.#revision) return;
    const { tools } = this.draft;
    this.#forgetEdits();
    if (piece) this.#lay(this.bookmark);
    else this.#switchTo(this.value.from ?? this.#start);
    this.foreign ||= tools !== this.draft.tools;
    this.onChange(false);
  }
}
