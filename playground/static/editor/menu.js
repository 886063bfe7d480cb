// A pop-up menu under a button. Entries are {label, hint, action}, or a promise of them.
import { button, fill, h } from "../dom.js";

const MARGIN = 8;
let openOne = null;

export function menuButton(label, entries, attributes = {}) {
  const anchor = button(label, () => openMenu(anchor, entries), "quiet", {
    "aria-haspopup": "menu",
    "aria-expanded": "false",
    ...attributes,
  });
  return anchor;
}

/** A menu's entries are about things as they were when it opened, so it goes when they change. */
export function closeMenuIn(element) {
  if (openOne && element.contains(openOne.anchor)) openOne.close();
}

async function openMenu(anchor, entries) {
  const wasOpen = anchor.getAttribute("aria-expanded") === "true";
  openOne?.close();
  if (wasOpen) return;

  const note = (text) => h("div.muted", { role: "menuitem", "aria-disabled": "true" }, text);
  const menu = h("div.menu", { role: "menu", tabindex: -1, "aria-label": anchor.ariaLabel }, note("Working…"));
  const listening = new AbortController();
  const close = () => {
    if (menu.contains(menu.getRootNode().activeElement)) anchor.focus({ preventScroll: true });
    listening.abort();
    menu.remove();
    anchor.setAttribute("aria-expanded", "false");
    openOne = null;
  };
  openOne = { anchor, close };
  const outside = (event) => !event.composedPath().some((node) => node === menu || node === anchor) && close();
  document.addEventListener("pointerdown", outside, { signal: listening.signal });
  document.addEventListener("wheel", outside, { signal: listening.signal, passive: true });
  addEventListener("resize", () => position(menu, anchor), { signal: listening.signal });
  menu.addEventListener("keydown", (event) => moveFocus(event, menu, close));
  anchor.setAttribute("aria-expanded", "true");
  anchor.closest("dialog, .rp").append(menu);
  position(menu, anchor);
  menu.focus({ preventScroll: true });

  const items = (await entries()).filter(Boolean).map(({ label, hint, action }) => {
    if (!action) return note(label);
    const choose = () => (close(), action());
    return button([label, hint && h("span.muted", {}, hint)], choose, "", { role: "menuitem", tabindex: -1 });
  });
  if (!menu.isConnected) return;
  fill(menu, items);
  position(menu, anchor);
  menu.querySelector("button")?.focus({ preventScroll: true });
}

function position(menu, anchor) {
  const { right, bottom } = anchor.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const within = (wanted, size, room) => `${Math.max(MARGIN, Math.min(wanted, room - size - MARGIN))}px`;
  // Measured in the corner, since a menu near an edge would be squeezed by it.
  Object.assign(menu.style, { left: 0, top: 0, maxWidth: `${clientWidth - 2 * MARGIN}px`, maxHeight: `${clientHeight - 2 * MARGIN}px` });
  const { width, height } = menu.getBoundingClientRect();
  Object.assign(menu.style, { left: within(right - width, width, clientWidth), top: within(bottom + 2, height, clientHeight) });
}

function moveFocus(event, menu, close) {
  if (event.key === "Escape" || event.key === "Tab") return close();
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const items = [...menu.querySelectorAll("button")];
  items.at((items.indexOf(menu.getRootNode().activeElement) + move) % items.length)?.focus();
}
