// Messages through Streamlit's websocket. A batch is sent again until the server acknowledges it.
import { start } from "../app.js";
import { h, uniqueId } from "../dom.js";
import { hideFrame, isWorking } from "./streamlit-frame.js";

const FIRST_RESEND_MS = 1500;
const LAST_RESEND_MS = 6000;
// These run tools or spend money, so a click that an earlier server may have acted on is not repeated.
const ONCE = ["try", "live-start"];

class StreamlitTransport {
  #component;
  #token;
  #pending = new Map();
  // One batch is on its way at a time, and whatever is asked meanwhile goes in the next.
  #batch = null;
  #timer;

  /** Resolves with the engine's answer, however many restarts that takes. */
  request(message) {
    return new Promise((resolve) => {
      this.#pending.set(uniqueId(), { message, resolve });
      queueMicrotask(() => this.#batch || this.#sendBatch());
    });
  }

  receive(component) {
    this.#component = component;
    const { token, ack, answers } = JSON.parse(new TextDecoder().decode(component.data));
    if (token !== this.#token) {
      this.#token = token;
      this.#withdrawConsent();
    } else if (ack && ack === this.#batch?.id) {
      for (const [id, answer] of Object.entries(answers)) this.#settle(id, answer);
    } else return;
    this.#sendBatch();
  }

  #withdrawConsent() {
    for (const id of Object.keys(this.#batch?.messages ?? {})) {
      const { message } = this.#pending.get(id);
      if (message.go) message.go = false;
      if (ONCE.includes(message.kind)) this.#settle(id, { error: "The server restarted. Please try that again." });
    }
  }

  #settle(id, answer) {
    this.#pending.get(id)?.resolve(answer);
    this.#pending.delete(id);
  }

  #sendBatch() {
    clearTimeout(this.#timer);
    const messages = Object.fromEntries([...this.#pending].map(([id, { message }]) => [id, message]));
    this.#batch = this.#pending.size ? { id: uniqueId(), token: this.#token, messages } : null;
    if (this.#batch) this.#transmit(FIRST_RESEND_MS);
  }

  #transmit(patience) {
    // Streamlit sends only a value that has changed.
    this.#component.setStateValue("batch", { ...this.#batch, sent: Date.now() });
    // A slow tool is no reason to send it again.
    const check = () => (isWorking() ? wait() : this.#transmit(Math.min(2 * patience, LAST_RESEND_MS)));
    const wait = () => (this.#timer = setTimeout(check, patience));
    wait();
  }
}

let transport = null;

/** Streamlit calls this whenever the server's data changes. The page lives outside its elements. */
export default function render(component) {
  const isFirst = !transport;
  (transport ??= new StreamlitTransport()).receive(component);
  if (!isFirst) return;
  hideFrame();
  start(document.body.appendChild(h("div")), transport, { base: new URL("../../..", import.meta.url) });
}
