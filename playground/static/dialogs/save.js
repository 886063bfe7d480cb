// Save: the scenario as a file, or its run in another form.
import { download } from "../bytes.js";
import { whenLate } from "../channel.js";
import { button, h } from "../dom.js";
import { Notice } from "../notice.js";
import { showDialog } from "./dialog.js";
import { saveAll } from "./my-work.js";

const EXPORTS = { html: "Handout to step through", py: "Python program", txt: "Plain text", md: "Markdown", jsonl: "Chat JSON Lines", json: "ATIF trajectory" };

export async function showSave(app, draft) {
  const notice = new Notice();
  const delay = new Notice();
  const waiting = `Waiting for ${app.transport.waitingFor}, which writes the file. What you choose is downloaded when it answers. A backup of My work can be saved now.`;
  const ask = (message) => whenLate(app.request({ ...message, draft }), delay, waiting, ["Save a backup", saveAll]);
  const saving = ask({ kind: "save" });
  const deliver = (file) => (file.error ? notice.show(file.error, { tone: "bad", lasting: true }) : download(file));
  const save = button("Scenario file (.toml)", async () => deliver(await saving), "primary");
  const exporter = ([suffix, label]) => button(`${label} (.${suffix})`, async () => deliver(await ask({ kind: "export", suffix })));
  const rest = h(
    "div.stack",
    {},
    h("p.muted", {}, "Holds everything on this page. Open reads it back, and so does the run command."),
    h("b", {}, "Or export the run"),
    h("div.exports", {}, Object.entries(EXPORTS).map(exporter)),
  );
  showDialog(app, "Save", [save, rest, delay.element, notice.element]);
  const { mistake } = await saving;
  if (!mistake) return;
  notice.show(`Open will bring it back, but it will not run until this is mended: ${mistake}`, { tone: "bad", lasting: true });
  [save.textContent, rest.hidden] = ["Save it anyway (.toml)", true];
}
