// Where code meets a gap in the sandbox: one click runs it in full Python, in this browser.
import { Notice } from "./notice.js";

export class FullPythonOffer {
  #notice = new Notice();
  element = this.#notice.element;
  #moving = false;

  /** `runAgain` sends the code once more. */
  constructor(app, runAgain) {
    Object.assign(this, { app, runAgain });
  }

  /** Call it with each answer. */
  show(gap) {
    const { transport, setup, store } = this.app;
    if (this.#moving) return;
    if (transport.beyondSandbox?.has(store)) this.#say("This runs in full Python, in this browser.", "none", ["Back to the sandbox", () => this.#moveBack()]);
    else if (gap && setup.fullPython) this.#offer("This code needs Python that the sandbox lacks.");
    else this.#notice.clear();
  }

  #offer(words) {
    this.#say(words, "warn", ["Run in full Python", () => this.#move()]);
  }

  async #move() {
    this.#moving = true;
    this.#say("Getting full Python…");
    try {
      const python = await this.app.transport.loadBeyondSandbox();
      await python.move(this.app.store, (words) => this.#say(`${words}…`));
      this.runAgain();
    } catch (error) {
      this.#offer(error.message);
    }
    this.#moving = false;
  }

  #moveBack() {
    this.app.transport.beyondSandbox.moveBack(this.app.store);
    this.runAgain();
  }

  #say(words, tone = "none", action) {
    this.#notice.show(words, { tone, action, lasting: true });
  }
}
