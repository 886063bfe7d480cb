// A lesson's text as elements. The engine has read its Markdown, and sends a tree of plain data.
import { h } from "../dom.js";

/** `base` is the app's own address, from which a link to a page or a lesson starts. */
export function rendered(nodes, base) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const { tag, href, start, children } = node;
    return h(tag === "strong" ? "b" : tag, href ? link(href, base) : { start }, rendered(children, base));
  });
}

function link(href, base) {
  if (href.startsWith("#")) return { href: new URL(`course${href}`, base) };
  if (href.startsWith("/")) return { href: new URL(`.${href}`, base) };
  return { href, target: "_blank", rel: "noopener noreferrer" };
}
