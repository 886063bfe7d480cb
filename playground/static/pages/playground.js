// The main page: the bench, its buttons in the header, and scenarios that arrive by link.
import { Bench } from "../bench.js";
import { digest } from "../bytes.js";
import { Channel } from "../channel.js";
import { showDrill } from "../dialogs/drill.js";
import { showMyWork } from "../dialogs/my-work.js";
import { showOpen } from "../dialogs/open.js";
import { showSave } from "../dialogs/save.js";
import { showShare } from "../dialogs/share.js";
import { button, fill } from "../dom.js";
import * as pieces from "../my-work/pieces.js";
import { Store } from "../my-work/store.js";
import { fillEmbedHeader } from "./embed.js";
import { Picker } from "./picker.js";
import { Tour } from "./tour.js";

const LINK = "#s=";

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
  const opened = (draft, remark, action) => {
    const text = JSON.stringify(draft);
    const known = pieces.all().find(({ value }) => JSON.stringify(value.draft) === text);
    bench.load("open", { id: known?.id, value: { draft } }, { own: true });
    if (remark) bench.notice.show(remark, { action });
  };
  const blank = () => {
    bench.load("new", { value: { draft: app.setup.blank } }, { foreign: false });
    bench.editor.tabs.choose("Replies");
    bench.editor.question.input.focus();
  };
  const withDraft = (show) => () => show(app, bench.store.draft);
  // A narrow header has no room for these, and the menu offers them instead.
  const roomy = [button("Save", withDraft(showSave), "roomy"), button("Share", withDraft(showShare), "roomy"), bench.presentButton];
  fill(app.toolbar, picker.element, button("New", blank), button("My work", () => showMyWork(app)), button("Open", () => showOpen(app, opened)), roomy);
  // There is nothing to present until the run has arrived.
  app.present = () => bench.channel.settle().then(() => bench.presenting || bench.presenter.start());
  app.openLog = (log) => showOpen(app, opened, log);
  offerDrill(app, opened);
  app.menu = () => [
    app.showDrill && { label: "The drill's table", action: app.showDrill },
    ...roomy.filter((each) => !each.offsetParent).map((each) => ({ label: each.textContent, action: () => each.click() })),
    { label: bench.store.pinned ? "Unpin" : "Fork", hint: bench.store.pinned ? "" : "pin this run, edit it, compare", action: () => togglePin(app, bench) },
    !bench.presenting && { label: "Take the tour", hint: "about a minute", action: () => tour.start() },
  ];
}

/** A host that was started on a drill's folder opens on its table. */
function offerDrill(app, onOpen) {
  const show = async () => {
    const table = await app.requestOnce("served-drill");
    if (table.error) app.notice.show(table.error, { tone: "bad" });
    else showDrill(app, table, onOpen);
  };
  app.showDrill = app.setup.drill && show;
  if (app.showDrill && app.arrival === "history" && !location.hash) show();
}

function togglePin(app, { store, notice }) {
  store.keep({ pinned: store.pinned ? null : store.draft });
  if (!store.pinned) return notice.clear();
  notice.show("This run is pinned. Edit any step, then see both side by side.", { action: ["Compare them", () => app.navigate("compare")] });
}
