// Share: the whole scenario, in a link.
import { copyButton } from "../clipboard.js";
import { fill, h } from "../dom.js";
import { showDialog } from "./dialog.js";

// Several chat programs cut a message at this length.
const LONG_LINK = 2000;

export async function showShare(app, draft) {
  const content = h("div.stack", {}, h("p.muted", {}, "Making the link…"));
  showDialog(app, "Share", content);
  const { fragment, error } = await app.request({ kind: "share", draft });
  if (error) return fill(content, h("p.message", { "data-tone": "bad" }, `This cannot be shared yet: ${error}`));
  const link = app.base + fragment;
  const box = h("textarea.mono", { readonly: true, spellcheck: "false", rows: 4, "aria-label": "Share link" }, link);
  fill(
    content,
    box,
    h("div.buttons", {}, copyButton(box)),
    h("p.muted", {}, "The link holds the whole scenario; no server stores it. Someone who cannot reach this address can paste the link into Open in their own playground."),
    link.length > LONG_LINK && h("p.muted", {}, `At ${link.length.toLocaleString("en")} characters, a chat may cut it. A saved file is safer.`),
  );
}
