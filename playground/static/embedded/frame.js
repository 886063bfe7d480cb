// What the player and the editor share in somebody else's app: their styles, theme and keys.
// Each lives in a shadow root of Streamlit's, so no style gets in or out.
import { h } from "../dom.js";

const STYLES = [
  "base.css",
  "player/player.css",
  "editor/editor.css",
  "pages.css",
  "presenting.css",
  "compact.css",
  "player/detail.css",
  "embedded/embedded.css",
];

/**
 * What Streamlit gives a component, whenever its data or the theme changes.
 * @typedef {{data: Uint8Array, parentElement: ShadowRoot}} Component
 */

/** @type {Promise<CSSStyleSheet> | undefined} */
let sheet;

async function loadStyles() {
  const fetchText = async (/** @type {string} */ file) => (await fetch(new URL(`../${file}`, import.meta.url))).text();
  return new CSSStyleSheet().replace((await Promise.all(STYLES.map(fetchText))).join("\n"));
}

/** The element that holds one of them. A click anywhere in it gives it the keys. */
export function newRoot() {
  const root = h("div.rp.guest", { tabindex: -1 });
  root.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    // Streamlit cannot see that a box in here has the focus, and would take R to mean Rerun.
    const inMenu = event.target instanceof Element && event.target.closest("[role=menu]");
    if (event.key !== "Escape" || inMenu) event.stopPropagation();
  });
  return root;
}

/**
 * Resolves once the root is in the component, with its styles and the app's theme.
 * @param {HTMLElement} root
 * @param {Component} component
 */
export async function mount(root, { parentElement }) {
  sheet ??= loadStyles();
  const styles = await sheet;
  if (root.parentNode !== parentElement) {
    parentElement.querySelector(".rp")?.remove();
    if (!parentElement.adoptedStyleSheets.includes(styles)) parentElement.adoptedStyleSheets.push(styles);
    parentElement.append(root);
  }
  // A theme says only what its colours are. Light text means a dark one.
  const [red, green, blue] = (getComputedStyle(root).color.match(/[\d.]+/g) ?? []).map(Number);
  root.classList.toggle("dark", 0.3 * red + 0.59 * green + 0.11 * blue > 128);
}

/** @param {Component} component */
export const textOf = ({ data }) => new TextDecoder().decode(data);
