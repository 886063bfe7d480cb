// Open: a scenario file, a share link, or the log of a real run. Whatever opens joins My work.
import { digest } from "../bytes.js";
import { whenLate } from "../channel.js";
import { button, count, fill, h, select } from "../dom.js";
import { Notice } from "../notice.js";
import { isBackup, restore } from "../my-work/backup.js";
import { getFile, putFile } from "../my-work/files.js";
import * as pieces from "../my-work/pieces.js";
import { fileButton, labelled, showDialog } from "./dialog.js";
import { bundle, droppedFiles, folderFiles, readDrill, showDrill } from "./drill.js";
import { RunList } from "./runs.js";
import { askAbout } from "./uploading.js";

const PASTED = "The pasted text";
const UNOPENED = "pasted";
const MOST_KEPT_UNOPENED = 200_000;
// The log that was listed last, to pick from again.
let listed = null;

/** `onOpen(draft, remark)` is given what was chosen. `log` is a piece whose runs to list at once. */
export function showOpen(app, onOpen, log) {
  new OpenDialog(app, onOpen, log);
}

class OpenDialog {
  #notice = new Notice();
  #list = h("div");
  #text = h("textarea.mono", { rows: 6, spellcheck: "false", autofocus: true, oninput: () => this.#keepText(), onpaste: (event) => this.#pasteLong(event) });
  #readAs = select([["auto", "Detect the format"]], { onchange: () => this.#file && this.#read(this.#file) });
  #file = null;
  #asking = new AbortController();

  constructor(app, onOpen, log) {
    Object.assign(this, { app, onOpen });
    this.#text.value = pieces.get(UNOPENED)?.value.text ?? "";
    const paste = button("Open what I pasted", () => this.#take(new File([this.#text.value], PASTED)), "primary");
    this.inputs = h(
      "details.inputs",
      { open: true },
      h("summary", { hidden: true }, "Open another file, link or log"),
      h(
        "div.buttons.drop",
        {},
        fileButton("Choose a file…", (files) => this.#takeAll(files), { multiple: true }),
        button("Choose a drill's folder…", () => this.#chooseFolder()),
        h("span.muted", {}, "or drop it here: a scenario, a real agent's log, or a drill"),
      ),
      labelled("Or paste a share link, a scenario or a log", this.#text),
      h("div.buttons.ends", {}, labelled("Read a log as", this.#readAs), paste),
    );
    const drop = (event) => event.dataTransfer.files.length && (event.preventDefault(), droppedFiles(event.dataTransfer).then((dropped) => this.#takeAll(...dropped)));
    const ondragover = (event) => event.dataTransfer.types.includes("Files") && event.preventDefault();
    this.dialog = showDialog(app, "Open", h("div.stack", { ondragover, ondrop: drop }, this.inputs, this.#notice.element, this.#list), { wide: true });
    this.dialog.lifetime.addEventListener("abort", () => this.#asking.abort());
    this.limits = app.requestOnce("log-kinds");
    this.limits.then(({ kinds }) => kinds && fill(this.#readAs, kinds.map(([value, label]) => h("option", { value }, label))));
    if (log) this.#reopen(log);
    else if (listed && pieces.get(listed.file.id)) this.#showList();
  }

  #keepText() {
    const text = this.#text.value;
    if (text && text.length <= MOST_KEPT_UNOPENED) pieces.put(UNOPENED, { kind: "settings", name: "Text pasted into Open", value: { text } });
    else pieces.remove(UNOPENED);
  }

  /** A text box would take many seconds to lay out so much. */
  #pasteLong(event) {
    const text = event.clipboardData.getData("text");
    if (text.length <= MOST_KEPT_UNOPENED) return;
    event.preventDefault();
    this.#take(new File([text], PASTED));
  }

  #say(text, tone = "none") {
    this.#notice.show(text, { tone, lasting: true });
  }

  #chooseFolder() {
    fileButton("", (files) => this.#takeAll(...folderFiles(files)), { webkitdirectory: true })[1].click();
  }

  /** Only a drill comes as a folder, or as several files. */
  async #takeAll(files, folder) {
    if (files.length === 1 && !folder) return this.#take(files[0]);
    const name = folder ?? `${files.length} files`;
    return this.#openDrill(name, bundle(files, name, (await this.limits).mostBytes));
  }

  async #openDrill(name, bundled) {
    const signal = this.#startReading();
    this.#file = null;
    try {
      const table = await readDrill(this.app, await bundled, signal);
      if (table) showDrill(this.app, table, this.onOpen);
    } catch ({ message }) {
      this.#say(`${name}: ${message}`, "bad");
    }
  }

  async #take(file) {
    const start = new Uint8Array(await file.slice(0, 200).arrayBuffer().catch(() => []));
    if (isBackup(start)) return restore(file).then(() => this.#say("That is a file of saved work. It is all in My work now."), ({ message }) => this.#say(`${file.name}: ${message}`, "bad"));
    const { mostBytes } = await whenLate(this.limits, this.#notice, `Waiting for ${this.app.transport.waitingFor}.`);
    if (file.size > mostBytes) return this.#say(`${file.name}: the file is larger than the limit of ${mostBytes / 1e6} MB`, "bad");
    const bytes = await file.arrayBuffer().then((buffer) => new Uint8Array(buffer), () => null);
    if (!bytes) return this.#say(`${file.name}: the file cannot be read`, "bad");
    return this.#read({ id: `log-${digest(bytes)}`, name: file.name, bytes });
  }

  async #reopen({ id, name, value }) {
    const bytes = await getFile(id);
    if (!bytes) return this.#say(`${name}: this browser no longer has the log's content.`, "bad");
    if (value.drill) return this.#openDrill(name, { id, name, bytes });
    await this.limits;
    this.#readAs.value = value.readAs;
    return this.#read({ id, name, bytes, isLog: true });
  }

  async #read(file) {
    const readAs = this.#readAs.value || "auto";
    // Text that is still in the box is read again by its button, since it may have been edited.
    const isInBox = file.name === PASTED && !file.isLog && file.id === `log-${digest(new TextEncoder().encode(this.#text.value))}`;
    this.#file = isInBox ? null : file;
    this.#startReading();
    const { error, draft, log } = await this.#ask(file, { kind: "open", name: file.isLog ? "" : file.name, read_as: readAs });
    if (error || !(draft || log)) return;
    this.#notice.clear();
    // A run that took in every line is kept as its scenario.
    const isListed = log && (!draft || log.setAsideCount > 0 || file.isLog);
    listed = isListed ? { file, readAs, list: new RunList(log) } : null;
    if (isListed) await this.#keepLog(file, readAs, log, draft);
    if (isInBox) pieces.remove(UNOPENED);
    if (draft && !file.isLog) this.#open(draft, log && remarkOn(log, draft));
    else this.#showList();
  }

  #startReading() {
    this.#asking.abort();
    this.#asking = new AbortController();
    fill(this.#list);
    this.#say("Reading…");
    return this.#asking.signal;
  }

  async #ask(file, message) {
    let uploaded = false;
    const progress = (part) => ((uploaded = true), this.#say(part ? `Reading… ${Math.round(100 * part)}%` : "Reading…"));
    const answer = await askAbout(this.app, file, message, this.#asking.signal, progress);
    if (answer.error) this.#say(`${file.name}: ${answer.error}`, "bad");
    else if (uploaded && Object.keys(answer).length) this.#notice.clear();
    return answer;
  }

  async #keepLog({ id, name, bytes }, readAs, { runs, rows }, draft) {
    const kept = await putFile(id, bytes);
    pieces.put(id, { kind: "log", name: pieces.get(id)?.name ?? name, value: { readAs, runs, question: (rows[0] ?? draft).question.slice(0, 200) } });
    if (!kept) this.#say("This browser has no room to keep the log. Hold on to the original, or use Save all in My work.", "warn");
  }

  #showList() {
    const { file, readAs, list } = listed;
    const isLong = list.log.runs > 1;
    if (isLong) this.inputs.open = this.inputs.firstChild.hidden = false;
    fill(this.#list, list.element);
    // One at a time: after a restart, two would each send the file over the other's.
    let turn = Promise.resolve();
    const { signal } = this.#asking;
    const ask = (message) => (turn = turn.then(() => (signal.aborted ? {} : this.#ask(file, { ...message, read_as: readAs }))));
    list.show(ask, (draft) => this.#open(draft, isLong ? "Open still has the log's list." : ""));
  }

  #open(draft, remark) {
    this.dialog.close();
    this.onOpen(draft, remark);
  }
}

/** What the scenario's own description does not say. */
function remarkOn({ notes, setAsideCount }, { description }) {
  const aside = setAsideCount > 0 && `Open shows the ${count(setAsideCount, "line")} set aside as no part of the run.`;
  return [...notes.filter((note) => !description.includes(note)), aside].filter(Boolean).join(" ");
}
