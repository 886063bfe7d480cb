// The Compare page: two runs side by side, or a table of every preset. The address says which.
import { fill, h, select } from "../dom.js";
import { Tabs } from "../tabs.js";
import { preferences, setPreference } from "../my-work/preferences.js";
import { Store } from "../my-work/store.js";
import { PresetTable } from "./compare-presets.js";
import { SideBySide } from "./compare-sides.js";

export const styles = ["pages/compare.css"];

const [SIDES, PRESETS] = ["Side by side", "All five presets"];

const withFragment = (fragment) => `${location.pathname}${location.search}#${fragment}`;

export default async function start(root, app, lifetime) {
  const { example, error } = await app.requestOnce("compare-setup");
  if (lifetime.aborted) return;
  fill(root, error ? h("p.message", { "data-tone": "bad" }, error) : new ComparePage(app, example, lifetime).element);
}

class ComparePage {
  #source = h("div.what-to-compare");
  #panes = { [SIDES]: h("div.stack"), [PRESETS]: h("div.stack") };
  #viewing = new AbortController();
  #shown;

  constructor(app, example, lifetime) {
    Object.assign(this, { app, example, store: Store.working(app.setup) });
    this.tabs = new Tabs("How to compare", this.#panes, (label) => label !== this.tab && this.#switchTab(label));
    this.element = h("div.compare", {}, h("div.tabrow", {}, this.tabs.list, this.#source), this.tabs.panels);
    addEventListener("hashchange", () => this.#followAddress(), { signal: lifetime });
    lifetime.addEventListener("abort", () => this.#viewing.abort());
    this.#followAddress();
  }

  /** What each tab can show, by its address. */
  get #sources() {
    return {
      [SIDES]: [
        ["example", `Two sets of rules: ${this.example.title}`],
        ["mine", "Two sets of rules: my Playground scenario"],
        ...(this.store.pinned ? [["fork", "Fork: the pinned run and my edits"]] : []),
      ],
      [PRESETS]: [
        ["presets/faults", "Nine ways for a model to fail"],
        ["presets/twice", "Each failure twice running"],
        ["presets/mine", "My Playground scenario"],
      ],
    };
  }

  /** Whoever is looking at their own scenario goes on looking at it. */
  #switchTab(label) {
    const mine = /(mine|fork)$/.test(this.#shown);
    this.#go(label === PRESETS ? `presets/${mine ? "mine" : "faults"}` : mine ? "mine" : "example");
  }

  #go(address) {
    history.pushState(null, "", withFragment(address));
    this.#followAddress();
    if (this.#shown !== "fork" && this.#shown !== preferences().compare) setPreference("compare", this.#shown);
  }

  /** Such as #mine, #presets, or #presets/faults/invalid-json/langgraph for one cell's run. */
  #followAddress() {
    const address = location.hash.slice(1) || (this.store.pinned ? "fork" : String(preferences().compare));
    const [first, script, row, preset] = address.split("/");
    const tab = first === "presets" ? PRESETS : SIDES;
    const sources = this.#sources[tab];
    const [source] = sources.find(([name]) => name === first || name === `${first}/${script}`) ?? sources[0];
    if (!location.hash) history.replaceState(null, "", withFragment(source));
    if (tab !== this.tab) {
      this.tab = tab;
      this.tabs.choose(tab);
      fill(this.#source, select(sources, { "aria-label": "What to compare", onchange: ({ target }) => this.#go(target.value) }));
    }
    this.#source.firstChild.value = source;
    if (source !== this.#shown) this.#show(source);
    if (tab === PRESETS) this.view.open(row, preset);
  }

  #show(source) {
    this.#viewing.abort();
    const { signal } = (this.#viewing = new AbortController());
    this.#shown = source;
    this.app.store = null;
    const onOpen = (...cell) => this.#go([source, ...cell].join("/"));
    this.view = this.tab === PRESETS ? new PresetTable(this.app, source.split("/")[1], onOpen, signal) : new SideBySide(this.app, source, this.example, signal);
    for (const [label, pane] of Object.entries(this.#panes)) fill(pane, label === this.tab && this.view.element);
  }
}
