// A page's state, sent whole on each change. One message is on its way at a time.

const PAUSE_MS = 300;
export const LATE_MS = 1500;

/** Resolves as `answer` does. For as long as that is late, the notice says so. */
export async function whenLate(answer, notice, text, action) {
  let late = false;
  const timer = setTimeout(() => ((late = true), notice.show(text, { action, lasting: true })), LATE_MS);
  await answer;
  clearTimeout(timer);
  if (late) notice.clear();
  return answer;
}

export class Channel {
  /** A page sets these. `compose` gives the message; the others hear from the engine. */
  compose = () => ({});
  onResponse = () => {};
  onDelay = (late) => this.app.showDelay(late);

  #awaited = false;
  #changed = false;
  #go = false;
  #pauseTimer;
  #waiting = [];
  // The latest long run. The engine is told its digests, and sends only the sizes of steps that are unchanged.
  #known = {};

  constructor(app, kind, lifetime) {
    Object.assign(this, { app, kind, lifetime });
    lifetime.addEventListener("abort", () => app.showDelay(false));
  }

  /** Whether the latest response is for the page as it is now. */
  get settled() {
    return !this.#awaited && !this.#changed && !this.#pauseTimer;
  }

  /**
   * Report a change: at once, or after a `pause` in typing. `go` is the person's leave to run
   * tools that reach outside the sandbox. It holds for this one change.
   */
  send({ pause = false, go = false } = {}) {
    this.#go = go;
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = pause ? setTimeout(() => this.#flush(), PAUSE_MS) : null;
    if (!pause) this.#flush();
  }

  /** Resolves once what has been typed so far is answered. */
  settle() {
    if (this.#pauseTimer) this.#flush();
    return this.settled ? Promise.resolve() : new Promise((resolve) => this.#waiting.push(resolve));
  }

  #flush() {
    clearTimeout(this.#pauseTimer);
    [this.#pauseTimer, this.#changed] = [null, true];
    // After this event, so that one click which changes several things is one message.
    queueMicrotask(() => this.#transmit());
  }

  async #transmit() {
    if (!this.#changed || this.#awaited || this.lifetime.aborted) return;
    const message = { kind: this.kind, ...this.compose(), ...(this.#go && { go: true }), ...(this.#known.digests?.length && { known: this.#known.digests }) };
    [this.#awaited, this.#changed, this.#go] = [true, false, false];
    const late = setTimeout(() => this.lifetime.aborted || this.onDelay(true), LATE_MS);
    const response = await this.app.request(message);
    clearTimeout(late);
    if (response.digests) {
      const { view, digests } = response;
      view.steps = view.steps.map((step, index) => (step.pieces ? step : Object.assign(this.#known.steps[index], step)));
      this.#known = { digests, steps: view.steps };
    }
    this.#awaited = false;
    if (this.lifetime.aborted) return;
    this.onDelay(false);
    this.#transmit();
    this.onResponse(response);
    if (this.settled) for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
