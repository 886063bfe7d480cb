// On the Streamlit page: work that the visitor has moved to full Python is answered in this browser.
import { codeIn, pieceOf } from "./strangers.js";

// Any other message with the moved code in it may run that code.
const RUNS_NO_CODE = ["save", "share", "prompt"];
const POLL_MS = 500;
const HOSTS_MODEL = "The host's model can use only tools that run in the sandbox.";

export class BeyondSandbox {
  #server;
  #base;
  #python;
  #live;
  #liveRuns = new Set();
  // The pieces that were moved, and their code, which Compare and a live run take elsewhere.
  #pieces = new Set();
  #code = new Set();

  constructor(server, base) {
    [this.#server, this.#base] = [server, base];
  }

  has = (store) => this.#pieces.has(store?.id);

  /** Throws if the host cannot get Python. `say` hears how far it has got with that. */
  async move({ id }, say) {
    while (!this.#python) {
      const { archives, progress, error } = await this.#server.request({ kind: "full-python" });
      if (error) throw new Error(error);
      if (archives) await this.#start(archives);
      else await new Promise((resolve) => (say(progress), setTimeout(resolve, POLL_MS)));
    }
    this.#pieces.add(id);
  }

  moveBack({ id }) {
    this.#pieces.delete(id);
    this.#code.clear();
  }

  /** The answer, or undefined for a message that is the server's to answer. */
  answer(message, store) {
    const { kind, run, server } = message;
    if (!this.#python) return;
    if (this.#liveRuns.has(run)) return this.#live[kind](message);
    if (RUNS_NO_CODE.includes(kind)) return;
    const [piece, code] = [pieceOf(message, store), [...codeIn(message)]];
    if (!this.#pieces.has(piece?.id) && !code.some((each) => this.#code.has(each))) return;
    if (piece) this.#pieces.add(piece.id);
    // Not a goal's check, which an example that was never moved may have too.
    const own = message.source ?? message.draft?.tools;
    if (own) this.#code.add(own);
    if (kind !== "live-start") return this.#python.request(message, store);
    if (!server) return { error: HOSTS_MODEL };
    this.#liveRuns.add(run);
    return this.#live[kind](message);
  }

  async #start(archives) {
    const [{ fullPython }, { liveMessages }] = await Promise.all([import("./full-python.js"), import("./site-live.js")]);
    this.#python ??= fullPython(archives, this.#base, { keep: false });
    this.#live ??= liveMessages(this.#python.request);
  }
}
