import { button, fill, h } from "./dom.js";

/** One message at a time, with at most one thing to do about it. */
export class Notice {
  element = h("div.notice", { role: "status" });
  #shown = "";

  show(text, { tone = "none", action, lasting = false, onDismiss } = {}) {
    // Rebuilding the same message could take its button away in the middle of a click.
    if (lasting && text === this.#shown) return;
    this.#shown = text;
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
