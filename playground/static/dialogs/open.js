// Open: a scenario file, a share link, or the log of a real run. Whatever opens joins My work.
import { digest } from "../bytes.js";
import { button, fill, h, select } from "../dom.js";
import { Notice } from "../notice.js";
import { isBackup, restore } from "../work/backup.js";
import { getFile, putFile } from "../work/files.js";
import * as pieces from "../work/pieces.js";
import { fileButton, labelled, showDialog } from "./dialog.js";
import { runList } from "./runs.js";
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
  #list = h("div.log");
  #text = h("textarea.mono", { rows: 6, spellcheck: "false", autofocus: true, oninput: () => this.#keepText() });
  #readAs = select([["auto", "Detect the format"]], { onchange: () => this.#file && this.#read(this.#file) });
  #file = null;

  constructor(app, onOpen, log) {
    Object.assign(this, { app, onOpen });
    this.#text.value = pieces.get(UNOPENED)?.value.text ?? "";
    const paste = button("Open what I pasted", () => this.#take(new File([this.#text.value], PASTED)), "primary");
    this.inputs = h(
      "details.inputs",
      { open: true },
      h("summary", { hidden: true }, "Open another file, link or log"),
      h("div.buttons.drop", {}, fileButton("Choose a file…", ([file]) => this.#take(file)), h("span.muted", {}, "or drop one here: a scenario, or the log of a real agent")),
      labelled("Or paste a share link, a scenario or a log", this.#text),
      h("div.buttons.ends", {}, labelled("Read a log as", this.#readAs), paste),
    );
    const drop = (event) => event.dataTransfer.files.length && (event.preventDefault(), this.#take(event.dataTransfer.files[0]));
    const ondragover = (event) => event.dataTransfer.types.includes("Files") && event.preventDefault();
    this.dialog = showDialog(app, "Open", h("div.stack", { ondragover, ondrop: drop }, this.inputs, this.#notice.element, this.#list), { wide: true });
    this.limits = app.requestOnce("log-kinds");
    this.limits.then(({ kinds }) => kinds && fill(this.#readAs, [...select(kinds).options]));
    if (log) this.#reopen(log);
    else if (listed && pieces.get(listed.file.id)) this.#showList(listed);
  }

  #keepText() {
    const text = this.#text.value;
    if (text && text.length <= MOST_KEPT_UNOPENED) pieces.put(UNOPENED, { kind: "settings", name: "Text pasted into Open", value: { text } });
    else pieces.remove(UNOPENED);
  }

  #say(text, tone = "none") {
    this.#notice.show(text, { tone, lasting: true });
  }

  async #take(file) {
    const { mostBytes } = await this.limits;
    const start = new Uint8Array(await file.slice(0, 200).arrayBuffer().catch(() => []));
    if (isBackup(start)) return restore(file).then(() => this.#say("That is a file of saved work. It is all in My work now."), ({ message }) => this.#say(`${file.name}: ${message}`, "bad"));
    if (file.size > mostBytes) return this.#say(`${file.name}: the file is larger than the limit of ${mostBytes / 1e6} MB`, "bad");
    const bytes = await file.arrayBuffer().then((buffer) => new Uint8Array(buffer), () => null);
    if (!bytes) return this.#say(`${file.name}: the file cannot be read`, "bad");
    return this.#read({ id: `log-${digest(bytes)}`, name: file.name, bytes });
  }

  async #reopen({ id, name, value }) {
    const bytes = await getFile(id);
    if (!bytes) return this.#say(`${name}: this browser no longer has the log's content.`, "bad");
    await this.limits;
    this.#readAs.value = value.readAs;
    return this.#read({ id, name, bytes });
  }

  async #read(file) {
    const readAs = this.#readAs.value || "auto";
    this.#file = file.name === PASTED ? null : file;
    this.#say("Reading…");
    const progress = (part) => this.#say(part ? `Reading… ${Math.round(100 * part)}%` : "Reading…");
    const { error, draft, remark, log } = await askAbout(this.app, file, { kind: "open", name: file.name, read_as: readAs }, progress);
    if (this.dialog.lifetime.aborted) return;
    if (error) return this.#say(`${file.name}: ${error}`, "bad");
    this.#notice.clear();
    if (log) await this.#keepLog(file, readAs, log);
    if (file.name === PASTED) pieces.remove(UNOPENED);
    listed = log ? { file, readAs, log } : null;
    if (log) this.#showList(listed);
    else this.#open(draft, remark);
  }

  async #keepLog({ id, name, bytes }, readAs, { rows }) {
    const kept = await putFile(id, bytes);
    pieces.put(id, { kind: "log", name: pieces.get(id)?.name ?? name, value: { readAs, runs: rows.length, question: rows[0]?.question } });
    if (!kept) this.#say("This browser has no room to keep the log. Hold on to the original, or use Save all in My work.", "warn");
  }

  #showList({ file, readAs, log }) {
    const ask = async (message) => {
      const answer = await askAbout(this.app, file, { ...message, read_as: readAs });
      if (answer.error) this.#say(answer.error, "bad");
      return answer;
    };
    const remark = log.rows.length > 1 ? "Open still has the log's list." : "";
    this.inputs.open = this.inputs.firstChild.hidden = false;
    fill(this.#list, runList(log, ask, (draft) => this.#open(draft, remark)));
  }

  #open(draft, remark) {
    this.dialog.close();
    this.onOpen(draft, remark);
  }
}
