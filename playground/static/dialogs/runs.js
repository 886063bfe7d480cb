// The runs of an imported log, to filter and pick from.
import { download } from "../bytes.js";
import { button, count, fill, h, select, setText } from "../dom.js";
import { labelled } from "./dialog.js";

const MOST_ROWS = 500;

/** `ask(message)` puts a message about this log to the engine. */
export function runList({ notes, setAside, setAsideCount, rows }, ask, onPick) {
  const tags = Object.groupBy(rows.flatMap((row) => row.tags), (tag) => tag);
  const choices = Object.keys(tags).sort().map((tag) => [tag, `${tag} (${tags[tag].length.toLocaleString("en")})`]);
  const words = h("input", { type: "search", oninput: render });
  const tag = select([["", "Any findings"], ...choices], { onchange: render });
  const [body, more] = [h("tbody"), h("p.muted")];
  const save = button("", async () => {
    const file = await ask({ kind: "log-export", numbers: matching().map((row) => row.number) });
    if (!file.error) download(file);
  });

  function matching() {
    const hasWords = (row) => `${row.title} ${row.question}`.toLowerCase().includes(words.value.toLowerCase());
    return rows.filter((row) => hasWords(row) && (!tag.value || row.tags.includes(tag.value)));
  }

  async function pick(number) {
    const { draft } = await ask({ kind: "log-run", number });
    if (draft) onPick(draft);
  }

  function render() {
    const found = matching();
    const line = ({ number, question, outcome, tags }) =>
      h("tr", {}, [button(`Open ${number}`, () => pick(number), "link"), question, outcome, tags.join(", ")].map((cell) => h("td", {}, cell)));
    fill(body, found.slice(0, MOST_ROWS).map(line));
    const cut = found.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${count(found.length, "run")}. Filter to find the others.` : "";
    setText(more, found.length ? cut : "No run matches.");
    setText(save, `Save ${count(found.length, "run")} as chat JSON Lines`);
  }

  render();
  const heads = ["Run", "Question", "Outcome", "Findings"].map((title) => h("th", {}, title));
  const aside = [...setAside, ...(setAsideCount > setAside.length ? ["…"] : [])].join("\n");
  return [
    h("p.message", { "data-tone": "none" }, notes.join("\n")),
    aside && h("details", {}, h("summary", {}, `Set aside, as no part of a run: ${count(setAsideCount, "line")}`), h("pre.aside-lines", { tabindex: 0 }, aside)),
    rows.length > 1 && h("div.buttons.ends", {}, labelled("Find in the title or question", words), labelled("Only runs with", tag)),
    h("div.runs", {}, h("table", {}, h("thead", {}, h("tr", {}, heads)), body)),
    more,
    rows.length > 1 && h("div.buttons", {}, save),
  ];
}
