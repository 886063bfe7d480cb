// `player` in somebody else's Streamlit app. It sends nothing back, so stepping reruns nothing.
import { h } from "../dom.js";
import { COMPACT_PX, ONE_PANE_PX } from "../panes.js";
import { Player } from "../player/player.js";
import { mount, newRoot, textOf } from "./frame.js";

class EmbeddedPlayer {
  root = newRoot();
  #bench = h("div.bench.alone");
  #player;
  #shown = "";

  /** @param {string} text */
  constructor(text) {
    const options = { loop: JSON.parse(text).loop };
    this.#player = new Player(/** @type {ConstructorParameters<typeof Player>[0]} */ (options));
    this.#player.transport.takeKeysOnlyFrom(this.root);
    this.#bench.append(this.#player.element);
    this.root.append(this.#bench);
    new ResizeObserver(() => this.#fit()).observe(this.root);
  }

  /** @param {string} text */
  show(text) {
    if (text === this.#shown) return;
    this.#shown = text;
    this.#player.show(JSON.parse(text).view);
    this.#player.transport.last();
  }

  #fit() {
    const width = this.root.clientWidth;
    if (!width) return;
    this.#bench.classList.toggle("compact", width < COMPACT_PX);
    if (width < ONE_PANE_PX) this.#bench.dataset.pane = "player";
    else delete this.#bench.dataset.pane;
    // In a tab that was hidden, it could not scroll until now.
    if (this.#shown) this.#player.transport.refresh(true);
  }
}

/** @type {WeakMap<ShadowRoot, EmbeddedPlayer>} */
const players = new WeakMap();

/** @param {import("./frame.js").Component} component */
export default function render(component) {
  const text = textOf(component);
  const player = players.get(component.parentElement) ?? new EmbeddedPlayer(text);
  players.set(component.parentElement, player);
  mount(player.root, component).then(() => player.show(text));
}
