// A drill's folder as its table: a row for each fault, with that run a click away.
import { digest, toBase64 } from "../bytes.js";
import { button, count, h } from "../dom.js";
import { putFile } from "../my-work/files.js";
import * as pieces from "../my-work/pieces.js";
import { showDialog } from "./dialog.js";
import { askAbout } from "./uploading.js";

const HEADS = ["Fault", "What the agent did", "What it told the model", "Advice"];
const OUTCOMES = ["silent", "rejected", "never-stopped", "raised", "reported", "continued"];

/** What was dropped: its files, and the name of the folder that they came in, if any. */
export async function droppedFiles({ files, items }) {
  const entry = files.length === 1 && items[0].webkitGetAsEntry();
  if (!entry?.isDirectory) return [[...files]];
  const [reader, entries] = [entry.createReader(), []];
  const next = () => new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
  for (let batch; (batch = await next()).length; ) entries.push(...batch);
  const fileOf = (each) => new Promise((resolve) => each.file(resolve, () => resolve(new File([], each.name))));
  return [await Promise.all(entries.filter((each) => each.isFile).map(fileOf)), entry.name];
}

/** The same for a chosen folder, less the files of the folders inside it. */
export function folderFiles(files) {
  const path = (file) => file.webkitRelativePath.split("/");
  return [files.filter((file) => path(file).length === 2), path(files[0])[0]];
}

/** The scenarios among these files, as one file for `openDrill`. */
export async function bundle(files, name, mostBytes) {
  const scenarios = files.filter((file) => /\.toml$/i.test(file.name)).sort((one, other) => one.name.localeCompare(other.name));
  // Base64 makes them a third larger.
  const most = 0.7 * mostBytes;
  if (scenarios.reduce((sum, file) => sum + file.size, 0) > most) throw new Error(`together they are larger than the limit of ${most / 1e6} MB`);
  const read = (file) => file.arrayBuffer().catch(() => Promise.reject(new Error(`${file.name} cannot be read`)));
  const contents = await Promise.all(scenarios.map(async (file) => [file.name, toBase64(new Uint8Array(await read(file)))]));
  const bytes = new TextEncoder().encode(JSON.stringify({ drill: 1, files: Object.fromEntries(contents) }));
  return { id: `drill-${digest(bytes)}`, name, bytes };
}

/** Keep a bundle in My work, and resolve with its table, unless `signal` ends the wait. */
export async function readDrill(app, { id, name, bytes }, signal) {
  const table = await askAbout(app, { id, bytes }, { kind: "drill" }, signal);
  if (signal.aborted) return null;
  if (table.error) throw new Error(table.error);
  const kept = await putFile(id, bytes);
  name = pieces.get(id)?.name ?? name;
  pieces.put(id, { kind: "log", name, value: { drill: true, runs: table.rows.length, question: table.rows[0].draft.question } });
  return { ...table, name, unkept: !kept };
}

/** `onOpen(draft, remark, action)` is given the run that was chosen. */
export function showDrill(app, table, onOpen, chosen) {
  const { name, rows, leftOut, unkept } = table;
  const again = (row) => () => showDrill(app, table, onOpen, row);
  const open = (row) => {
    dialog.close();
    app.showDrill = again(row);
    onOpen(row.draft, `The drill's ${row.fault} run: ${row.outcome}.`, ["Show the table", app.showDrill]);
  };
  const line = (row) => {
    const cell = (column, ...content) => h("td", { "data-head": HEADS[column] }, content);
    const isTwin = rows.some((other) => other !== row && other.fault === row.fault);
    const link = button(row.fault, null, "link", { autofocus: row === chosen });
    return h(
      "tr",
      { "data-tone": row.tone, onclick: ({ target }) => (target === link || getSelection().isCollapsed) && open(row) },
      h("th", { scope: "row" }, link, h("p.muted", {}, isTwin ? row.file : row.what)),
      cell(1, h("p.short", { title: row.did }, h("span.badge", {}, row.outcome), " ", row.did)),
      cell(2, row.told ? h("code.short", { title: row.told }, row.told) : h("span.muted", {}, "Nothing")),
      cell(3, row.advice),
    );
  };
  const warning = (text) => h("p.message", { "data-tone": "warn" }, text);
  const dialog = showDialog(app, `Drill: ${name}`, [
    h("p", {}, `${tally(rows)} Choose a fault to step through its run.`),
    leftOut.length > 0 && warning(leftOut.map((why) => `Left out ${why}`).join("\n")),
    unkept && warning("This browser has no room to keep the drill. Hold on to its folder."),
    h("table.drill", {}, h("thead", {}, h("tr", {}, HEADS.map((head) => h("th", { scope: "col" }, head)))), h("tbody", {}, rows.map(line))),
  ]);
  app.showDrill = again(chosen);
}

function tally(rows) {
  const faults = rows.filter((row) => row.fault !== "healthy");
  const groups = Object.groupBy(faults, (row) => row.outcome);
  const parts = OUTCOMES.filter((outcome) => groups[outcome]).map((outcome) => `${groups[outcome].length} ${outcome}`);
  return faults.length ? `${count(faults.length, "fault")}: ${parts.join(", ")}.` : "Only the healthy run is here.";
}
