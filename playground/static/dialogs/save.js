// Save: the scenario as a file, or its run in another form.
import { download } from "../bytes.js";
import { button, h } from "../dom.js";
import { Notice } from "../notice.js";
import { showDialog } from "./dialog.js";

const EXPORTS = { html: "Handout to step through", py: "Python program", txt: "Plain text", md: "Markdown", jsonl: "Chat JSON Lines" };

export async function showSave(app, draft) {
  const notice = new Notice();
  const saving = app.request({ kind: "save", draft });
  const deliver = (file) => (file.error ? notice.show(file.error, { tone: "bad", lasting: true }) : download(file));
  const save = button("Scenario file (.toml)", async () => deliver(await saving), "primary");
  const exporter = ([suffix, label]) => button(`${label} (.${suffix})`, async () => deliver(await app.request({ kind: "export", draft, suffix })));
  const rest = h(
    "div.stack",
    {},
    h("p.muted", {}, "Holds everything on this page. Open reads it back, and so does the run command."),
    h("b", {}, "Or export the run"),
    h("div.exports", {}, Object.entries(EXPORTS).map(exporter)),
  );
  showDialog(app, "Save", [save, rest, notice.element]);
  const { mistake } = await saving;
  if (!mistake) return;
  notice.show(`Open will bring it back, but it will not run until this is mended: ${mistake}`, { tone: "bad", lasting: true });
  [save.textContent, rest.hidden] = ["Save it anyway (.toml)", true];
}
