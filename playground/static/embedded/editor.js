// `editor` in somebody else's Streamlit app: the page's own bench, with nothing stored.
import { Bench } from "../bench.js";
import { Channel } from "../channel.js";
import { uniqueId } from "../dom.js";
import { keepInMemory } from "../my-work/pieces.js";
import { Store } from "../my-work/store.js";
import { listenForUndo } from "../my-work/undo.js";
import { StreamlitTransport } from "../transports/streamlit.js";
import { mount, newRoot, textOf } from "./frame.js";

// Sending a batch again restarts the app's script, which may need long to reach the editor.
const FIRST_RESEND_MS = 15_000;

keepInMemory();

/** Stands in for the App of app.js. */
class EmbeddedEditor {
  root = newRoot();
  /** Being the model makes a new piece of My work, and a live one needs a host's leave. */
  scriptOnly = true;
  transport = new StreamlitTransport(FIRST_RESEND_MS, Number.POSITIVE_INFINITY);
  #lifetime = new AbortController();
  #store;
  #firstRun;

  /** @param {{setup: {opening: {key: string, draft: object}}, run: object, reset: string | null}} opening */
  constructor({ setup, run, reset }) {
    this.setup = setup;
    this.reset = reset;
    this.#firstRun = run;
    this.#store = new Store(uniqueId(), setup.opening.draft, "scenario");
    const { signal } = this.#lifetime;
    const bench = new Bench(this, new Channel(this, "run", signal), signal);
    this.root.append(bench.element);
    bench.player.transport.takeKeysOnlyFrom(this.root);
    listenForUndo(() => this.#store, this.root);
    bench.use(this.#store);
    // It cannot scroll until it is on show.
    new ResizeObserver(() => bench.player.view && bench.player.transport.refresh(true)).observe(this.root);
    // A new server knows only the source.
    this.transport.onNewServer = () => this.#store.edited && bench.send();
  }

  /** @param {{kind: string}} message */
  request(message) {
    const isKnown = message.kind === "run" && !this.#store.edited;
    return isKnown ? this.#firstRun : this.transport.request(message);
  }

  showDelay() {}

  end() {
    this.#lifetime.abort();
  }
}

/**
 * By the editor's key, so that edits and Undo outlast a closed dialog or a change of layout.
 * @type {Map<string, EmbeddedEditor>}
 */
const editors = new Map();

/** @param {import("./frame.js").Component} component */
export default function render(component) {
  const data = JSON.parse(textOf(component));
  let editor = editors.get(data.key);
  const isReset = data.reset && data.reset !== editor?.reset;
  if (!editor || isReset || (data.setup && data.setup.opening.key !== editor.setup.opening.key)) {
    editor?.end();
    editor = new EmbeddedEditor(data);
    editors.set(data.key, editor);
  }
  editor.transport.render(component);
  mount(editor.root, component);
}
