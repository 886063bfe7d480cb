// One worker with Python in it. Tool code can do all that its worker can, so the worker is started
// by a frame that has no origin and no network, and whatever comes from it is only data.

const POLICY =
  "default-src 'none'; script-src blob: data: 'unsafe-inline' 'unsafe-eval'; worker-src blob: data:";
const FRAME = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>
onmessage = ({ source, data: { code, ...rest }, ports }) => {
  if (source !== parent) return;
  window.worker = new Worker("data:text/javascript," + encodeURIComponent(code), { type: "module" });
  worker.onerror = () => parent.postMessage("failed", "*");
  worker.postMessage(rest, ports);
};
</script>`;
// How long past its limit a call may take to notice, before its worker is ended.
const GRACE_MS = 1500;
// How long a call may go without polling. A busy machine must not look like this.
const STUCK_MS = 6000;
const SILENCE_MS = 90_000;

/** How a worker ended. `call` is the key of the tool call that it was in, if any. */
class Ended extends Error {
  constructor(message, fate, call) {
    super(message);
    Object.assign(this, { fate, call });
  }
}

export class IsolatedWorker {
  #frame = document.createElement("iframe");
  #channel = new MessageChannel();
  #listening = new AbortController();
  #waiting = null;
  #call = null;
  #timers = {};

  constructor({ code, archives }, fates) {
    const frame = this.#frame;
    Object.assign(frame, { hidden: true, title: "Python", sandbox: "allow-scripts", srcdoc: FRAME });
    frame.onload = () =>
      frame.contentWindow.postMessage({ code, archives, fates }, "*", [this.#channel.port2]);
    const failed = ({ source }) => source === frame.contentWindow && this.end("its worker failed");
    addEventListener("message", failed, { signal: this.#listening.signal });
    this.#channel.port1.onmessage = ({ data }) => this.#hear(data ?? {});
    this.ready = this.#wait();
    document.documentElement.append(frame);
  }

  get alive() {
    return this.#frame.isConnected;
  }

  ask(text) {
    this.#channel.port1.postMessage(text);
    return this.#wait();
  }

  end(why = "it was replaced", fate = "crash") {
    this.#waiting?.reject(new Ended(why, fate, this.#call));
    this.#settled();
    this.#listening.abort();
    this.#channel.port1.close();
    this.#frame.remove();
  }

  #expectWord() {
    clearTimeout(this.#timers.silence);
    this.#timers.silence = setTimeout(() => this.end("it gave no answer", "time"), SILENCE_MS);
  }

  #wait() {
    this.#expectWord();
    return new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
  }

  #settled() {
    Object.values(this.#timers).forEach(clearTimeout);
    this.#waiting = this.#call = null;
  }

  #hear({ call, late, fatal, tooDeep, answer }) {
    if (!this.#waiting) return;
    if (fatal) return this.end(String(fatal).slice(0, 300), tooDeep ? "recursion" : "crash");
    if (call === undefined) {
      this.#waiting.resolve(answer);
      return this.#settled();
    }
    clearTimeout(this.#timers.call);
    this.#expectWord();
    this.#call = call && String(call);
    if (call) this.#timers.call = setTimeout(() => this.end("a tool would not end", "time"), late ? GRACE_MS : STUCK_MS);
  }
}
