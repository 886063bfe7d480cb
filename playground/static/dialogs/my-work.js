// My work: every piece, to open, rename, copy or delete, and all of them as one file.
import { download } from "../bytes.js";
import { button, count, fill, h, shorten, uniqueId } from "../dom.js";
import { nameOf } from "../draft.js";
import { Notice } from "../notice.js";
import { backupText, restore } from "../my-work/backup.js";
import { getFile, putFile, removeFile } from "../my-work/files.js";
import * as pieces from "../my-work/pieces.js";
import { preferences, setPreference } from "../my-work/preferences.js";
import { Store } from "../my-work/store.js";
import { fileButton, showDialog } from "./dialog.js";

const FULL = "This browser's storage is full or switched off, so your latest changes last only until you close this tab.";
const DESKS = { "write-the-loop": "Write the loop", prompt: "Prompt page", "compare/example": "Compare: the example", "compare/mine": "Compare: my scenario" };
const MOST_SHOWN = 140;
const MAY_BE_CLEARED = "A browser may clear what a site keeps: Safari does after seven days without a visit.";
const EARLIER_VISIT_MS = 12 * 3600_000;

/** For each kind: a piece's name until it is given one, a line about it, and how it opens. */
const KINDS = {
  scenario: {
    name: ({ value }) => nameOf(value.draft),
    about: ({ value: { draft } }) => draft.question || "No question yet",
    size: ({ value: { draft } }) => `${draft.replies.length} ${draft.replies.length === 1 ? "reply" : "replies"}${draft.recorded_from ? ` from ${draft.recorded_from}` : ""}`,
    open: openScenario,
  },
  log: { about: ({ value }) => value.question, size: ({ value }) => `a ${value.drill ? "drill" : "log"} of ${count(value.runs, "run")}`, open: (app, piece) => app.navigate("").then(() => app.openLog?.(piece)) },
  code: { size: ({ value }) => count(value.draft.split("\n").length, "line"), open: openOnItsDesk },
  progress: {
    name: () => "Course",
    size: ({ value }) => `${count(Object.values(value.lessons ?? {}).filter((state) => state?.done).length, "lesson")} done`,
    open: (app, { value }) => app.navigate(`course#${value.latest ?? ""}`),
  },
  settings: { about: ({ value }) => value.text ?? (value.draft?.pasted || value.draft?.answers?.goal), open: openOnItsDesk },
};

/** In the lesson that it was made in, unless that has gone or changed since. */
async function openScenario(app, { id, desk }) {
  const { packs = [] } = desk?.startsWith("course/") ? await app.requestOnce("course-setup") : {};
  const lesson = packs.flatMap(({ lessons }) => lessons).find(({ key }) => key === desk);
  (lesson ? Store.at(desk, lesson.start) : Store.working(app.setup)).open("open", { id });
  return app.navigate(lesson ? `course#${lesson.id}` : "");
}

async function openOnItsDesk(app, { id, desk }) {
  await app.navigate(desk.replace("/", "#"));
  if (app.store?.id !== id) app.store?.open("open", { id });
}

const titleOf = (piece) => piece.name || KINDS[piece.kind]?.name?.(piece) || DESKS[piece.desk] || "Settings";

export const saveAll = async () => download({ name: "my-react-work.json", text: await backupText() });

const isWork = (piece) => Boolean(piece) && piece.kind !== "settings";

/** Asks the browser to keep the storage once there is work in it. If it will not, a later visit suggests a backup, once. */
export async function guardWork(app) {
  const unasked = new AbortController();
  // Absent on plain http from another machine.
  const persist = () => (unasked.abort(), navigator.storage?.persist?.().catch(() => false));
  pieces.onPieceChange((id) => isWork(pieces.get(id)) && persist(), unasked.signal);
  const hasEarlierWork = pieces.all().some((piece) => isWork(piece) && Date.now() - piece.time > EARLIER_VISIT_MS);
  if (!hasEarlierWork || (await persist()) || preferences().backupSuggested) return;
  const onDismiss = () => setPreference("backupSuggested", true);
  app.notice.show(`Your work is only in this browser. ${MAY_BE_CLEARED}`, { action: ["Save a backup", () => (saveAll(), onDismiss())], onDismiss });
}

/** A line that is there for as long as some work is not kept. */
export function warnWhenFull(app) {
  const actions = [button("Save all my work", saveAll, "primary"), button("Make room", () => showMyWork(app))];
  const message = h("div.message", { "data-tone": "bad" }, h("span", {}, FULL), actions);
  const element = h("div.notice", { role: "alert" });
  const render = () => pieces.isFull() !== element.contains(message) && fill(element, pieces.isFull() && message);
  pieces.onPieceChange(render);
  render();
  return element;
}

export function showMyWork(app) {
  new MyWork(app);
}

class MyWork {
  #notice = new Notice();
  #list = h("div.scroll.pieces", { tabindex: -1 });
  #renaming = false;
  /** Each is {id, piece, bytes}. A double click deletes two, so Undo goes back through them all. */
  #deleted = [];

  constructor(app) {
    this.app = app;
    const foot = h(
      "div.buttons",
      {},
      button("Save all as one file", saveAll),
      fileButton("Restore from a file…", ([file]) => this.#restore(file)),
      h("span.muted", {}, `Kept in this browser, for this address. ${MAY_BE_CLEARED}`),
    );
    this.dialog = showDialog(app, "My work", [this.#list, this.#notice.element, foot], { wide: true });
    pieces.onPieceChange(() => this.#render(), this.dialog.lifetime);
    this.#render();
  }

  #render() {
    if (this.#renaming) return;
    const { made = [], other = [] } = Object.groupBy(pieces.all(), ({ kind }) => (["scenario", "log", "code"].includes(kind) ? "made" : "other"));
    const list = (some) => h("ul", {}, some.map((piece) => this.#row(piece)));
    const hadFocus = this.#list.contains(document.activeElement);
    fill(
      this.#list,
      made.length ? list(made) : h("p.muted", {}, "Nothing yet. Whatever you edit, paste, import or open by link is kept here by itself."),
      other.length > 0 && [h("h3", {}, "Progress and settings"), list(other)],
    );
    if (hadFocus) this.#list.focus({ preventScroll: true });
  }

  #row(piece) {
    const kind = KINDS[piece.kind] ?? {};
    const name = titleOf(piece);
    const about = shorten(String(kind.about?.(piece) ?? ""), MOST_SHOWN);
    const when = new Date(piece.time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const facts = [when, kind.size?.(piece), this.app.store?.id === piece.id && "open now", !pieces.isKept(piece.id) && "not kept: no room"];
    const opens = kind.open && (kind.open !== openOnItsDesk || Object.hasOwn(DESKS, piece.desk));
    const title = opens ? button(name, () => kind.open(this.app, piece), "link") : h("b", {}, name);
    // A row is not drawn again after every renaming, so each action reads the piece afresh.
    const action = (label, act) => button(label, () => act({ ...piece, ...pieces.get(piece.id) }), "quiet", { "aria-label": `${label} ${name}` });
    return h(
      "li",
      {},
      h("div.about", {}, title, about && about !== name && h("p", {}, about), h("p.muted", {}, facts.filter(Boolean).join(" · "))),
      h(
        "div.buttons",
        {},
        action("Rename", (latest) => this.#rename(latest, title)),
        opens && piece.kind !== "progress" && action("Copy", (latest) => copy(latest, `Copy of ${titleOf(latest)}`)),
        action("Delete", (latest) => this.#delete(latest)),
      ),
    );
  }

  #rename(piece, title) {
    const [id, name] = [piece.id, titleOf(piece)];
    const onkeydown = (event) => {
      if (event.key === "Escape") input.value = name;
      if (!["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      this.#list.focus();
    };
    const onblur = () => {
      if (input.value !== name && pieces.get(id)) pieces.put(id, { name: input.value.trim() });
      this.#renaming = false;
      title.textContent = titleOf(pieces.get(id) ?? piece);
      for (const each of input.closest("li").querySelectorAll(".buttons button")) each.ariaLabel = `${each.textContent} ${title.textContent}`;
      // Not the whole list, which would take a button away in the middle of a click.
      queueMicrotask(() => (document.activeElement === this.#list ? this.#render() : input.replaceWith(title)));
    };
    const input = h("input", { "aria-label": "Name", value: name, maxlength: 200, onkeydown, onblur });
    this.#renaming = true;
    title.replaceWith(input);
    input.focus();
    input.select();
  }

  async #delete({ id, ...piece }) {
    const bytes = piece.kind === "log" && (await getFile(id));
    pieces.remove(id);
    if (bytes) removeFile(id);
    this.#deleted.push({ id, piece, bytes });
    this.#offerUndo();
  }

  #offerUndo() {
    if (!this.#deleted.length) return;
    const before = this.#deleted.length - 1;
    const others = before ? `, and ${count(before, "piece")} before it` : "";
    this.#notice.show(`Deleted “${titleOf(this.#deleted.at(-1).piece)}”${others}.`, { action: ["Undo", () => this.#undoDelete()] });
  }

  #undoDelete() {
    const { id, piece, bytes } = this.#deleted.pop();
    const keptAs = pieces.get(id) ? uniqueId() : id;
    pieces.put(keptAs, piece);
    if (bytes) putFile(keptAs, bytes);
    this.#offerUndo();
  }

  async #restore(file) {
    try {
      this.#notice.show(`Restored ${count(await restore(file), "piece")}. Nothing that was here was replaced.`, { tone: "good" });
    } catch ({ message }) {
      this.#notice.show(`${file.name}: ${message}.`, { tone: "bad" });
    }
  }
}

async function copy({ id, kind, desk, value: { live, ...value } }, name) {
  const copyId = uniqueId();
  if (kind === "log") await putFile(copyId, await getFile(id));
  pieces.put(copyId, { kind, desk, name, value });
}
