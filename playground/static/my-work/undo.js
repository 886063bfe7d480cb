// Ctrl+Z from anywhere on the page, and where one step of typing ends.

const PAUSE_MS = 1000;
const MOVES = /^(Arrow|Home|End|Page)/;
let burst = 0;
let latest = { type: "", time: 0 };

/** A number that stays the same for as long as the person types on without a break. */
export const typingBurst = () => burst;

export function listenForUndo(currentStore, scope = document) {
  const listen = (type, listener) => scope.addEventListener(type, listener, { capture: true });
  listen("focusout", () => burst++);
  listen("pointerdown", () => burst++);
  listen("input", ({ inputType: type = "", data, timeStamp: time }) => {
    const isKey = (type.startsWith("delete") || data?.length === 1 || type.includes("Composition")) && data !== "\n";
    if (!isKey || type !== latest.type || time - latest.time > PAUSE_MS) burst++;
    latest = { type, time };
  });
  listen("keydown", (event) => {
    if (MOVES.test(event.key)) burst++;
    const store = currentStore();
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    // A box whose text is no part of the draft keeps the browser's own undo.
    if (!store || !["z", "y"].includes(key) || event.target.closest?.("dialog, [data-own-undo]")) return;
    event.preventDefault();
    store[key === "y" || event.shiftKey ? "redo" : "undo"]();
  });
}
