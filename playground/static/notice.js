import { button, fill, h } from "./dom.js";

const BRIEF_MS = 15_000;

/** One message at a time, with at most one thing to do about it. */
export class Notice {
  element = h("div.notice", { role: "status" });
  #shown = "";
  #timer;

  /** A `lasting` message cannot be dismissed, and a `brief` one goes by itself. */
  show(text, { tone = "none", action, lasting = false, brief = false, onDismiss } = {}) {
    // Rebuilding the same message could take its button away in the middle of a click.
    if (lasting && text === this.#shown) return;
    this.#shown = text;
    clearTimeout(this.#timer);
    if (brief) this.#timer = setTimeout(() => this.clear(), BRIEF_MS);
    const act = () => (lasting || this.clear(), action[1]());
    fill(
      this.element,
      h(
        "div.message",
        { "data-tone": tone },
        h("span", {}, text),
        action && button(action[0], act, "primary"),
        !lasting && button("✕", () => (this.clear(), onDismiss?.()), "quiet", { "aria-label": "Dismiss" }),
      ),
    );
  }

  clear() {
    this.#shown = "";
    fill(this.element);
  }
}
