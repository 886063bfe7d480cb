// The one entry point, in every host: the header, and the page that the address names.
// A transport is anything with request(message, store), which resolves with the engine's answer.
import { LATE_MS } from "./channel.js";
import { joinClass } from "./classroom/classroom.js";
import { checkKey, isTeacher, shareKeyWithOtherTabs, takeKeyFromAddress } from "./classroom/teacher.js";
import { guardWork, showMyWork, warnWhenFull } from "./dialogs/my-work.js";
import { fill, h } from "./dom.js";
import { closeMenuIn, menuButton } from "./editor/menu.js";
import { Notice } from "./notice.js";
import { followTheme, themeEntry } from "./theme.js";
import { resumeLiveRuns } from "./my-work/live.js";
import { migrate } from "./my-work/migrate.js";
import { get as getPiece, isEmbedded } from "./my-work/pieces.js";
import { listenForUndo } from "./my-work/undo.js";

const STYLES = ["base.css", "app.css", "player/player.css", "editor/editor.css", "dialogs/dialogs.css", "pages.css", "presenting.css", "compact.css"];
// By path. Each module's default export is start(root, app, lifetime).
const PAGES = {
  "": { title: "Playground", module: "playground" },
  course: { title: "Course", module: "course" },
  "write-the-loop": { title: "Write the loop", module: "writeloop" },
  compare: { title: "Compare", module: "compare" },
  prompt: { title: "Prompt", module: "prompt" },
  room: { title: "Room", module: "room", listed: (setup) => setup.room },
  board: { title: "Board", module: "board", listed: (setup) => Boolean(setup.board && isTeacher()) },
};

export async function start(root, transport, { base }) {
  const icon = h("link", { rel: "icon", href: new URL("icon.svg", import.meta.url) });
  for (const old of document.querySelectorAll("link[rel~=icon]")) old.remove();
  document.head.append(icon);
  takeKeyFromAddress();
  let app;
  if (!isEmbedded) {
    // A tab takes its part in the class as it loads, so a key that comes late needs another start.
    shareKeyWithOtherTabs(() => app && location.reload());
    migrate();
  }
  const [setup] = await Promise.all([transport.request({ kind: "setup" }), ...STYLES.map(loadStyle)]);
  if (setup.board && !isEmbedded) await checkKey(transport);
  app = new App(root, transport, new URL(base), setup);
  await app.show("history");
  // Now, so that every page still opens when the Wi-Fi has gone.
  for (const path in PAGES) if (!isEmbedded && (PAGES[path].listed?.(setup) ?? true)) app.load(path).catch(() => {});
  return app;
}

class App {
  /** Messages that concern every page. */
  notice = new Notice();
  /** A page may set these: its buttons in the header, its entries in the menu, and what Ctrl+Z undoes. */
  toolbar = h("div.toolbar");
  menu = () => [];
  store = null;
  /** How this page was reached: by a "link" in the app, or from the browser's "history". */
  arrival;

  #path;
  #lifetime = new AbortController();
  #main = h("main");
  #delay = new Notice();
  #compiling = new Notice();
  #links;
  #setups = new Map();

  constructor(root, transport, base, setup) {
    Object.assign(this, { root, transport, base, setup });
    this.classroom = joinClass(this);
    const listed = Object.entries(PAGES).filter(([, page]) => page.listed?.(setup) ?? true);
    this.#links = new Map(listed.map(([path, { title }]) => [path, h("a", { href: new URL(path, base) }, title)]));
    const entries = () => [...this.menu(), ...(this.classroom?.menu() ?? []), this.#path && { label: "My work", action: () => showMyWork(this) }, themeEntry()];
    const more = menuButton("⋮", entries, { "aria-label": "More" });
    const nav = h("nav", { "aria-label": "Pages" }, [...this.#links.values()]);
    root.className = `rp app${isEmbedded ? " embedded" : ""}`;
    fill(root, h("header", {}, h("b.brand", {}, "ReAct Playground"), nav, this.toolbar, this.classroom?.badge, more), warnWhenFull(this), this.classroom?.notice?.element, this.notice.element, this.#compiling.element, this.#delay.element, this.#main);
    root.addEventListener("click", (event) => this.#followLink(event));
    // A host may take plain letters as its own shortcuts.
    root.addEventListener("keydown", (event) => event.key.length === 1 && event.stopPropagation());
    addEventListener("popstate", () => this.#pathOf(location) !== this.#path && this.show("history"));
    followTheme(root);
    listenForUndo(() => this.store);
    resumeLiveRuns(this);
    if (!isEmbedded) guardWork(this);
    transport.onNewServer = () => this.#askSetupsAgain();
    if (setup.compiling) this.#waitForSandbox();
  }

  async #waitForSandbox() {
    this.#compiling.show("Compiling Python for the sandbox, once for this machine. Your edits are kept, and run when it is ready.", { lasting: true });
    do await new Promise((resolve) => setTimeout(resolve, 500));
    while ((await this.transport.request({ kind: "sandbox-status" })).compiling);
    this.#compiling.clear();
  }

  request(message) {
    this.classroom?.ride?.();
    if (["save", "share", "export"].includes(message.kind)) message = { ...message, draft: this.asKept(message.draft) };
    return this.transport.request(message, this.store);
  }

  /** A file or a link keeps the name given in My work, and the time that its run used, so that it gives the same run. */
  asKept(draft) {
    if (draft !== this.store?.draft) return draft;
    const title = getPiece(this.store.id)?.name;
    return { ...(this.timeUsed && { now: this.timeUsed }), ...draft, ...(title && { title }) };
  }

  /** For a page that has no place of its own to say that an answer is late. */
  showDelay(late) {
    if (late) this.#delay.show(`Waiting for ${this.transport.waitingFor}. What is below may be out of date.`, { lasting: true });
    else this.#delay.clear();
  }

  /** For an answer that holds for as long as the server runs. */
  async requestOnce(kind) {
    if (this.#setups.has(kind)) return this.#setups.get(kind);
    const answer = await this.request({ kind });
    if (!answer.error) this.#setups.set(kind, answer);
    return answer;
  }

  /** The teacher may have edited the pack, and its new checks must not judge the old lessons. */
  async #askSetupsAgain() {
    const hasChanged = async ([kind, known]) => {
      const answer = await this.request({ kind });
      if (JSON.stringify(answer) === JSON.stringify(known)) return false;
      if (answer.error) this.#setups.delete(kind);
      else this.#setups.set(kind, answer);
      return true;
    };
    if ((await Promise.all([...this.#setups].map(hasChanged))).includes(true)) this.show("history");
  }

  /** Go to another page, such as "course#exceptions". "" is the Playground. */
  navigate(address) {
    history.pushState(null, "", new URL(address, this.base));
    return this.show("link");
  }

  async load(path) {
    const module = await import(`./pages/${PAGES[path].module}.js`);
    await Promise.all((module.styles ?? []).map(loadStyle));
    return module;
  }

  async show(arrival) {
    this.#lifetime.abort();
    const { signal } = (this.#lifetime = new AbortController());
    const path = (this.#path = this.#pathOf(location) ?? "");
    const root = h("div.page", { "data-page": PAGES[path].module });
    Object.assign(this, { arrival, menu: () => [], store: null });
    for (const [each, link] of this.#links) link.setAttribute("aria-current", each === path && "page");
    document.title = path ? `${PAGES[path].title} · ReAct Playground` : "ReAct Playground";
    this.root.querySelector("dialog[open]")?.close();
    closeMenuIn(this.root);
    fill(this.toolbar);
    fill(this.#main, root);
    this.classroom?.onPage(path, PAGES[path].title);
    setTimeout(() => root.hasChildNodes() || fill(root, h("p.message", { "data-tone": "none" }, `Waiting for ${this.transport.waitingFor}…`)), LATE_MS);
    const module = await this.load(path).catch(() => null);
    if (signal.aborted) return;
    if (module) await module.default(root, this, signal);
    else fill(root, h("p.message", { "data-tone": "warn" }, "This page could not be fetched. Check the connection, then reload: your work is kept."));
  }

  /** Undefined for an address that is none of the app's. */
  #pathOf({ origin, pathname }) {
    const path = pathname.slice(this.base.pathname.length).replace(/\/?(index\.html)?$/, "");
    const inside = origin === this.base.origin && `${pathname}/`.startsWith(this.base.pathname);
    return inside && Object.hasOwn(PAGES, path) ? path : undefined;
  }

  #followLink(event) {
    const link = event.target.closest("a[href]:not([target], [download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || this.#pathOf(link) === undefined) return;
    event.preventDefault();
    this.navigate(link.href);
  }
}

const styles = new Map();

function loadStyle(file) {
  const href = new URL(file, import.meta.url);
  const load = (done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  if (!styles.has(file)) styles.set(file, new Promise(load));
  return styles.get(file);
}
