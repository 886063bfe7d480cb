// The main page: the bench, its buttons in the header, and scenarios that arrive by link.
import { Bench } from "../bench.js";
import { digest } from "../bytes.js";
import { Channel } from "../channel.js";
import { isProjected } from "../classroom/teacher.js";
import { showMyWork } from "../dialogs/my-work.js";
import { button, fill } from "../dom.js";
import { asGiven } from "../my-work/given.js";
import * as pieces from "../my-work/pieces.js";
import { Store } from "../my-work/store.js";
import { fillEmbedHeader } from "./embed.js";
import { Picker } from "./picker.js";
import { Tour } from "./tour.js";

const LINK = "#s=";
const dialog = (name) => import(`../dialogs/${name}.js`);

export const styles = ["dialogs/drill.css", "pages/tour.css"];

export default async function start(root, app, lifetime) {
  const store = Store.working(app.setup);
  const bench = new Bench(app, new Channel(app, "run", lifetime), lifetime);
  if (app.arrival === "link" && !location.hash) showInAddress(store, "replaceState");
  // Before anything is shown, so that the page does not flash some other scenario.
  await followAddress(app, store, bench, lifetime);
  if (lifetime.aborted) return;

  if (pieces.isEmbedded) fillEmbedHeader(app, bench);
  else fillHeader(app, bench, lifetime);
  fill(root, bench.element);
  bench.use(store);
  // After the first run, which they must not hold up, and before the Wi-Fi can go.
  if (!pieces.isEmbedded) bench.channel.settle().then(() => Promise.allSettled(["open", "save", "share"].map(dialog)));
  addEventListener("hashchange", () => followAddress(app, store, bench, lifetime), { signal: lifetime });
}

/** The address holds a link for exactly as long as that link's scenario is open. */
function showInAddress(store, how) {
  const fragment = store.link?.fragment ?? "";
  if (location.hash !== fragment) history[how](null, "", location.pathname + location.search + fragment);
}

async function followAddress(app, store, bench, lifetime) {
  const fragment = location.hash;
  const open = (bookmark) => {
    store.open(null, bookmark);
    bench.begin();
  };
  if (!fragment.startsWith(LINK)) return store.link && open(store.link.before);
  const { draft, error } = await app.request({ kind: "link", text: fragment });
  if (lifetime.aborted || location.hash !== fragment) return;
  if (error) {
    showInAddress(store, "replaceState");
    return bench.notice.show(`The link could not be opened: ${error}`, { tone: "bad" });
  }
  // Each link is a piece of its own, so that opening one overwrites nobody's work.
  const id = `link-${digest(new TextEncoder().encode(fragment))}`;
  // It has no desk until it is edited, so no new tab opens on it. A learner's run is not the teacher's work.
  if (!pieces.get(id) && !pieces.isEmbedded && !isProjected(fragment)) pieces.put(id, { kind: "scenario", value: { draft, given: asGiven(draft) } });
  if (store.link?.fragment !== fragment) open({ id, value: { draft }, link: { fragment, before: store.link?.before ?? store.bookmark } });
  if (JSON.stringify(store.draft) === JSON.stringify(draft)) return;
  const startOver = () => bench.load("start over", { value: { draft }, link: store.link });
  bench.notice.show("These are your own edits to the linked scenario.", { action: ["Start over", startOver] });
}

function fillHeader(app, bench, lifetime) {
  const picker = new Picker(bench, app.setup.examples);
  const tour = new Tour(bench, lifetime);
  app.notice.element.after(tour.element);
  let shown = Store.working(app.setup).id;
  bench.onRefresh = () => {
    picker.refresh();
    tour.render();
    if (bench.store.id !== shown) showInAddress(bench.store, "pushState");
    shown = bench.store.id;
  };
  const opened = async (draft, remark, action) => {
    const known = await pieceSavedAs(app, draft);
    if (lifetime.aborted) return;
    bench.panes.show("player");
    bench.load("open", { id: known?.id, value: { draft } }, { own: true });
    const tooLarge = !pieces.isKept(bench.store.id) && "This run is too large for this browser to keep.";
    if (tooLarge) bench.notice.show([tooLarge, remark].filter(Boolean).join(" "), { tone: "warn", action: ["Save it as a file", withDraft("save", "showSave")] });
    else if (remark) bench.notice.show(remark, { action });
  };
  const blank = () => {
    bench.load("new", { value: { draft: app.setup.blank, unwritten: true } }, { foreign: false });
    bench.panes.show("editor");
    bench.editor.tabs.choose("Replies");
    bench.player.tabs.choose("Transcript");
    bench.editor.question.input.focus();
  };
  const withDraft = (name, show) => async () => {
    const [module] = await Promise.all([dialog(name), picker.opened]);
    if (!lifetime.aborted) module[show](app, bench.store.draft);
  };
  app.openLog = async (log) => (await dialog("open")).showOpen(app, opened, log);
  // A narrow header has no room for these, and the menu offers them instead.
  const roomy = [button("Save", withDraft("save", "showSave"), "roomy"), button("Share", withDraft("share", "showShare"), "roomy"), bench.presentButton];
  fill(app.toolbar, picker.element, button("New", blank), button("My work", () => showMyWork(app)), button("Open", () => app.openLog()), roomy);
  // There is nothing to present until the run has arrived.
  app.present = () => bench.channel.settle().then(() => bench.presenting || bench.presenter.start());
  offerDrill(app, opened);
  app.menu = () => [
    app.showDrill && { label: "The drill's table", action: app.showDrill },
    ...roomy.filter((each) => !each.offsetParent).map((each) => ({ label: each.textContent, action: () => each.click() })),
    { label: bench.store.pinned ? "Unpin" : "Fork", hint: bench.store.pinned ? "" : "pin this run, edit it, compare", action: () => togglePin(app, bench) },
    !bench.presenting && { label: "Take the tour", hint: "about a minute", action: () => tour.start() },
  ];
}

/** The piece that Save would write as this same scenario. A file spells out defaults and has its keys in order. */
async function pieceSavedAs(app, draft) {
  const isAlike = ({ kind, value }) => kind === "scenario" && value.draft.question === draft.question && value.draft.replies.length === draft.replies.length;
  const fileOf = async (each) => (await app.request({ kind: "save", draft: { ...each } })).text;
  const alike = pieces.all().filter(isAlike);
  const wanted = alike.length && (await fileOf(draft));
  for (const { id, name, value } of wanted ? alike : []) {
    const time = id === app.store.id && app.timeUsed && draft.now && { now: app.timeUsed };
    if ((await fileOf({ ...time, ...value.draft, ...(name && name === draft.title && { title: name }) })) === wanted) return { id };
  }
}

/** A host that was started on a drill's folder opens on its table. */
function offerDrill(app, onOpen) {
  const show = async () => {
    const table = await app.requestOnce("served-drill");
    if (table.error) app.notice.show(table.error, { tone: "bad" });
    else (await dialog("drill")).showDrill(app, table, onOpen);
  };
  app.showDrill = app.setup.drill && show;
  if (app.showDrill && app.arrival === "history" && !location.hash) show();
}

function togglePin(app, { store, notice }) {
  store.keep({ pinned: store.pinned ? null : store.draft });
  if (!store.pinned) return notice.clear();
  notice.show("This run is pinned. Edit any step, then see both side by side.", { action: ["Compare them", () => app.navigate("compare")] });
}
