import { fill } from "../dom.js";

/** Gives rebuild(element, state, build), which leaves an element alone until its state changes. */
export function rebuilding() {
  const shown = new WeakMap();
  return (element, state, build) => {
    const key = JSON.stringify(state);
    if (shown.get(element) !== key) fill(element, build());
    shown.set(element, key);
  };
}
