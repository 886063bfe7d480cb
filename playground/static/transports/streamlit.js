// Messages to the server, by its shortcut where that is open, and otherwise through Streamlit.
// A batch is sent again until the server acknowledges it.
import { uniqueId } from "../dom.js";

export const BASE = new URL(".", document.baseURI);
const FIRST_RESEND_MS = 1500;
const LAST_RESEND_MS = 6000;
// A proxy may never let the shortcut through.
const REOPEN_MS = 30_000;
// These run tools or spend money, so a click that an earlier server may have acted on is not repeated.
const ONCE = ["try", "live-start"];

export class StreamlitTransport {
  waitingFor = "the server";
  /** Hears of a restart, or of a move to another replica. */
  onNewServer = () => {};

  #component;
  #shortcut = null;
  #reopenAt = 0;
  #token;
  #pending = new Map();
  // One batch is on its way at a time, and whatever is asked meanwhile goes in the next.
  #batch = null;
  #number = 0;
  #timer;
  #first;
  #last;

  constructor(firstResendMs = FIRST_RESEND_MS, lastResendMs = LAST_RESEND_MS) {
    [this.#first, this.#last] = [firstResendMs, lastResendMs];
  }

  /** Resolves with the engine's answer, however many restarts that takes. */
  request(message) {
    return new Promise((resolve) => {
      this.#pending.set(uniqueId(), { message, resolve });
      queueMicrotask(() => this.#batch || this.#sendBatch());
    });
  }

  render(component) {
    this.#component = component;
    this.#receive(component.data);
  }

  #receive(bytes) {
    const { token, shortcut, ack, answers } = JSON.parse(new TextDecoder().decode(bytes));
    const isNewServer = token !== this.#token;
    this.#token = token;
    if (isNewServer) {
      this.#withdrawConsent();
      this.onNewServer();
    }
    if (shortcut && (isNewServer || (!this.#shortcut && Date.now() > this.#reopenAt))) this.#openShortcut();
    if (!isNewServer && (!ack || ack !== this.#batch?.number)) return;
    for (const [id, answer] of Object.entries(answers ?? {})) this.#settle(id, answer);
    this.#sendBatch();
  }

  #openShortcut() {
    if (this.#shortcut) Object.assign(this.#shortcut, { onmessage: null, onclose: null }).close();
    this.#reopenAt = Date.now() + REOPEN_MS;
    this.#shortcut = Object.assign(new WebSocket(`${BASE.href.replace("http", "ws")}engine`), {
      binaryType: "arraybuffer",
      onmessage: ({ data }) => this.#receive(data),
      onclose: () => {
        this.#shortcut = null;
        if (this.#batch) this.#transmit(this.#first);
      },
    });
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
    this.#batch = this.#pending.size ? { number: ++this.#number, token: this.#token, messages } : null;
    if (this.#batch) this.#transmit(this.#first);
  }

  #transmit(patience) {
    clearTimeout(this.#timer);
    if (this.#shortcut?.readyState === WebSocket.OPEN) return this.#shortcut.send(JSON.stringify(this.#batch));
    // Streamlit sends only a value that has changed.
    this.#component.setStateValue("batch", { ...this.#batch, sent: Date.now() });
    this.#timer = setTimeout(() => this.#transmit(Math.min(2 * patience, this.#last)), patience);
  }
}
