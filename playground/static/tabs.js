import { h, uniqueId } from "./dom.js";

/** A row of tabs over panes, given as {label: element}. */
export class Tabs {
  #tabs = new Map();
  #clicked = false;

  constructor(name, panes, onChoose = () => {}) {
    this.onChoose = onChoose;
    this.list = h("div.tabs", { role: "tablist", "aria-label": name, onkeydown: (e) => this.#key(e) });
    this.list.addEventListener("pointerup", () => (this.#clicked = true));
    this.list.addEventListener("focusout", () => (this.#clicked = false));
    this.panels = Object.entries(panes).map(([label, pane]) => {
      const id = uniqueId();
      const tab = h("button", { role: "tab", id, onclick: () => this.choose(label) }, label);
      const panel = h("div.panel", { role: "tabpanel", "aria-labelledby": id }, pane);
      this.list.append(tab);
      this.#tabs.set(label, { tab, panel });
      return panel;
    });
    this.#mark(Object.keys(panes)[0]);
  }

  choose(label) {
    this.#mark(label);
    this.onChoose(label);
  }

  /** Show or withdraw a tab, with no call of `onChoose`. */
  offer(label, offered, choose = false) {
    this.#tabs.get(label).tab.hidden = !offered;
    if (offered && choose) this.#mark(label);
    if (!offered && this.chosen === label) this.#mark(this.#labels[0]);
  }

  get #labels() {
    return [...this.#tabs].filter(([, { tab }]) => !tab.hidden).map(([label]) => label);
  }

  #mark(chosen) {
    this.chosen = chosen;
    for (const [label, { tab, panel }] of this.#tabs) {
      tab.setAttribute("aria-selected", label === chosen);
      tab.tabIndex = label === chosen ? 0 : -1;
      panel.hidden = label !== chosen;
    }
  }

  #key(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    // After a click on a tab, the arrows are still meant for the player.
    if (!move || this.#clicked) return;
    event.stopPropagation();
    const labels = this.#labels;
    this.choose(labels.at((labels.indexOf(this.chosen) + move) % labels.length));
    this.#tabs.get(this.chosen).tab.focus();
  }
}
