// The time that the tools see, and a switch to pin it.

/** @typedef {{version?: number, now?: string}} Draft */

/** What the tools' clock always showed in a draft of version 1. */
const VERSION_1_CLOCK = "2025-01-01T12:00:00Z";

/** @param {Draft} draft */
const pinnedTime = (draft) => draft.now ?? (draft.version === 1 ? VERSION_1_CLOCK : undefined);

export class Clock {
  element = document.createElement("div");
  #pin = Object.assign(document.createElement("input"), { type: "checkbox" });
  #time = Object.assign(document.createElement("input"), { type: "datetime-local", step: "1" });
  /** @type {Draft} */
  #draft = {};
  /** @type {string | undefined} The time that the latest run read, if it read any. */
  #used;

  /** @param {(label: string, draft: Draft) => void} change */
  constructor(change) {
    const timeLabel = document.createElement("label");
    timeLabel.append("Clock, in UTC ", this.#time);
    const pinLabel = Object.assign(document.createElement("label"), { className: "check" });
    pinLabel.append(this.#pin, "Pin the clock");
    this.element.className = "clock";
    this.element.append(timeLabel, pinLabel);

    /** @param {boolean} pinned */
    const apply = (pinned) => {
      const { now: _, ...rest } = this.#draft;
      const now = new Date(`${this.#time.value}Z`).toISOString().replace(".000", "");
      change("clock", { ...rest, version: 2, ...(pinned && { now }) });
    };
    this.#pin.addEventListener("change", () => apply(this.#pin.checked));
    // A year that is half typed is a valid date, so wait for a whole one.
    this.#time.addEventListener("change", () => this.#time.value >= "1970" && apply(true));
    this.#time.addEventListener("blur", () => this.#show());
  }

  /** @param {Draft} draft */
  set(draft) {
    const time = pinnedTime(draft);
    const typed = new Date(`${this.#time.value}Z`).getTime();
    // Undo changes the draft under a box that has the focus.
    if (time !== pinnedTime(this.#draft) && Date.parse(time ?? "") !== typed) this.#time.blur();
    this.#draft = draft;
    this.#show();
  }

  /** @param {string | undefined} time */
  showUsed(time) {
    this.#used = time;
    this.#show();
  }

  #show() {
    const pinned = pinnedTime(this.#draft);
    this.#pin.checked = Boolean(pinned);
    if (this.#time.matches(":focus")) return;
    this.#time.value = (pinned ?? this.#used ?? new Date().toISOString()).slice(0, 19);
  }
}
