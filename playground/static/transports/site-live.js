// Live runs on the static site. Only this module has the key: Python says what to send, and what
// the response means.

const READ_MS = 300;
const SILENCE_MS = 120_000;
const OTHER_TABS_MS = 2500;
// Local servers take any word as a key, and such a word may rightly be in a reply.
const SHORTEST_SECRET = 8;
const STOPPED = "You stopped it.";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class LiveRun {
  state = { done: false, replies: [], arriving: "", problem: "", warning: "" };
  #stopping = false;
  #cancel = new AbortController();
  #sendStop = true;

  constructor(ask, draft, { base_url, model, api_key }) {
    const address = base_url.replace(/\/+$/, "");
    const replies = () => [...draft.replies, ...this.state.replies];
    const next = (response) =>
      ask({ kind: "live-call", draft: { ...draft, replies: replies() }, address, model, has_key: Boolean(api_key), send_stop: this.#sendStop, response });
    this.#run(next, address, api_key ?? "")
      .catch((error) => (this.state.problem = this.#cancel.signal.aborted ? STOPPED : error.message))
      .finally(() => Object.assign(this.state, { done: true, arriving: "" }));
  }

  stop(atOnce) {
    this.#stopping = true;
    if (atOnce) this.#cancel.abort();
  }

  async #run(next, address, key) {
    for (;;) {
      const { body, credit, error } = await next();
      if (error) throw new Error(error);
      if (!body) return;
      if (this.#stopping) throw new Error(STOPPED);
      // Only the first call knows which replies were there before the model.
      this.state.credit ??= credit;
      const { reply, warning, withoutStop, problem } = await this.#call(next, address, key, body);
      this.state.arriving = "";
      if (withoutStop && this.#sendStop) this.#sendStop = false;
      else if (typeof reply === "string") this.state.replies = [...this.state.replies, withoutKey(reply, key)];
      else throw new Error(problem);
      if (warning) this.state.warning = String(warning);
    }
  }

  async #call(next, address, key, body) {
    const silence = new AbortController();
    const signal = AbortSignal.any([this.#cancel.signal, silence.signal]);
    const giveUp = () => silence.abort(new Error(`The server was silent for ${SILENCE_MS / 1000} s.`));
    let timer = setTimeout(giveUp, SILENCE_MS);
    try {
      const fetched = await post(address, key, body, signal);
      const header = (name) => fetched.headers.get(name) ?? "";
      const response = { status: fetched.status, type: header("content-type"), retry_after: header("retry-after"), text: "", ended: false, lost: "" };
      const add = (text) => {
        clearTimeout(timer);
        timer = setTimeout(giveUp, SILENCE_MS);
        response.text += text;
      };
      const reading = (fetched.body ?? new Blob().stream())
        .pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: add }))
        .catch((error) => (response.lost = error.message))
        .finally(() => (response.ended = true));
      for (;;) {
        await Promise.race([reading, pause(READ_MS)]);
        signal.throwIfAborted();
        // Whole lines only, so that no half of a key gets past.
        const text = response.ended ? response.text : response.text.slice(0, response.text.lastIndexOf("\n") + 1);
        const { ended } = response;
        const { arriving, error, ...meaning } = await next({ ...response, text: withoutKey(text, key) });
        if (error) throw new Error(error);
        if (ended || arriving === undefined) return meaning;
        this.state.arriving = withoutKey(String(arriving), key);
      }
    } finally {
      clearTimeout(timer);
      silence.abort();
    }
  }
}

async function post(address, key, body, signal) {
  if (!/^https?:\/\/[^/]/i.test(address)) throw new Error("The server's address must start with http:// or https://.");
  if (/[^\x21-\x7e]/.test(key)) throw new Error("The key has a space or a character that no key has. Paste it again.");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const anonymous = { signal, credentials: "omit", referrerPolicy: "no-referrer" };
  try {
    return await fetch(`${address}/chat/completions`, { ...anonymous, method: "POST", redirect: "error", headers, body: JSON.stringify(body) });
  } catch {
    signal.throwIfAborted();
  }
  // A browser hides why a request failed. One that needs no permission tells the two causes apart.
  const answers = await fetch(`${address}/models`, { ...anonymous, mode: "no-cors" }).then(() => true, () => false);
  if (answers) {
    throw new Error(
      `The server at ${address} is running, but does not let pages from ${location.origin} call it (CORS). ` +
        `Allow that origin on the server: for Ollama, start it with OLLAMA_ORIGINS=${location.origin}. ` +
        "Or run react-playground on your own computer, which needs no such permission.",
    );
  }
  const mixed = location.protocol === "https:" && address.startsWith("http:");
  const blocked = " A browser may also stop an https page from calling an http address, or ask your leave first.";
  throw new Error(`Could not connect to ${address}. Is the server running there?${mixed ? blocked : ""}`);
}

function withoutKey(text, key) {
  if (key.length < SHORTEST_SECRET) return text;
  const escaped = JSON.stringify(key).slice(1, -1);
  const spellings = [escaped.replaceAll("/", "\\/"), escaped, encodeURIComponent(key), key];
  return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, "[key]"), text);
}

/** The function that answers each live message. `ask` puts a message to Python. */
export function liveMessages(ask) {
  const runs = new Map();
  // Another tab follows the same piece of work, and must not take the run for ended.
  const tabs = new BroadcastChannel("react-playground/live");
  tabs.onmessage = ({ data: { poll, stop, atOnce } }) => {
    if (runs.has(poll)) tabs.postMessage({ run: poll, state: runs.get(poll).state });
    runs.get(stop)?.stop(atOnce);
  };
  const fromAnotherTab = (run) =>
    new Promise((resolve) => {
      const signal = AbortSignal.timeout(OTHER_TABS_MS);
      signal.onabort = () => resolve({ error: "Its page was closed or reloaded, which ended it." });
      tabs.addEventListener("message", ({ data }) => data.run === run && resolve(data.state), { signal });
      tabs.postMessage({ poll: run });
    });
  // Leaving would drop a reply that is being paid for.
  addEventListener("beforeunload", (event) => [...runs.values()].some(({ state }) => !state.done) && event.preventDefault());
  return {
    "live-start"({ run, draft, server }) {
      runs.set(run, new LiveRun(ask, draft, server));
      return {};
    },
    "live-poll": ({ run }) => (runs.has(run) ? { ...runs.get(run).state } : fromAnotherTab(run)),
    "live-stop"({ run, at_once: atOnce = true }) {
      runs.get(run)?.stop(atOnce);
      tabs.postMessage({ stop: run, atOnce });
      return {};
    },
  };
}
