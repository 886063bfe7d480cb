// Elements are built here and never from HTML strings, so a user's text always stays text.

/** h("button.primary", {onclick}, "Next"). Null and false attributes and children are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (tag === "button") element.type = "button";
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export function button(label, onclick, style = "", attributes = {}) {
  return h(style ? `button.${style}` : "button", { onclick, ...attributes }, label);
}

export function select(options, attributes = {}) {
  return h("select", attributes, options.map(([value, label]) => h("option", { value }, label)));
}

/** Leaves an unchanged element alone, so that a screen reader does not say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Scrolls `pane`, and nothing around it, just enough to show `element`. */
export function reveal(pane, element) {
  const outer = pane.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const below = inner.bottom - outer.bottom + 8;
  const above = inner.top - outer.top - 8;
  if (above < 0 && below < 0) pane.scrollTop += Math.max(above, below);
  else if (below > 0 && above > 0) pane.scrollTop += Math.min(above, below);
}

const BATCH = 25;

/** Adds the list's nth item. A long list is kept in batches that the browser skips when off screen. */
export function appendBatched(list, index, item) {
  const batch = Math.floor(index / BATCH);
  if (!list.children[batch]) list.append(h("div.batch"));
  list.children[batch].append(item);
}

export function removeBatched(item) {
  const batch = item.parentElement;
  item.remove();
  if (!batch.firstChild) batch.remove();
}

export const withStop = (text) => text.trimEnd().replace(/[^.?!…]$/, "$&.");

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** At most this many characters. A longer text ends in an ellipsis, after a whole word if one ends near. */
export function shorten(text, most) {
  const characters = [...text.slice(0, 2 * most + 1)];
  if (characters.length <= most) return text;
  const space = characters.lastIndexOf(" ", most - 1);
  return `${characters.slice(0, space > most / 2 ? space : most - 1).join("")}…`;
}

// crypto.randomUUID is withheld over plain HTTP.
export const uniqueId = () => `id${Math.random().toString(36).slice(2)}`;
