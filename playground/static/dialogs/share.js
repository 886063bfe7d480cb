// Share: the whole scenario, in a link or in a frame for another page.
import { whenLate } from "../channel.js";
import { copyButton } from "../clipboard.js";
import { fill, h } from "../dom.js";
import { nameOf } from "../draft.js";
import { preferences, setPreference } from "../my-work/preferences.js";
import { Notice } from "../notice.js";
import { labelled, showDialog } from "./dialog.js";

// Several chat programs cut a message at this length.
const LONG_LINK = 2000;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;
const ONLY_HERE = "This address works only on this computer. Others can paste the link into Open in their own playground, or you can name a public one below.";
const NO_ADDRESS = "That is no address. It should look like https://example.org/playground/";

export async function showShare(app, draft) {
  const delay = new Notice();
  const content = h("div.stack", {}, h("p.muted", {}, "Making the link…"), delay.element);
  showDialog(app, "Share", content);
  const { fragment, error } = await whenLate(app.request({ kind: "share", draft }), delay, `Waiting for ${app.transport.waitingFor}.`);
  if (error) return fill(content, h("p.message", { "data-tone": "bad" }, `This cannot be shared yet: ${error}`));

  const usual = app.setup.shareUrl || app.base.href;
  const box = (label) => h("textarea.mono", { readonly: true, spellcheck: "false", rows: 3, "aria-label": label });
  const [link, snippet, remark] = [box("Share link"), box("Embed code"), h("p.muted", { role: "status" })];
  const site = h("input", { type: "url", placeholder: usual, value: preferences().shareUrl ?? "", spellcheck: "false" });
  const render = () => {
    const typed = site.value.trim();
    const base = siteAt(typed) ?? siteAt(usual);
    link.value = base + fragment;
    snippet.value = frameFor(`${base}?embed=true${fragment}`, nameOf(app.asKept(draft)));
    const long = link.value.length > LONG_LINK && `At ${link.value.length.toLocaleString("en")} characters, a chat may cut it. A saved file is safer.`;
    const problem = typed && !siteAt(typed) ? NO_ADDRESS : LOOPBACK.test(base.hostname) && ONLY_HERE;
    remark.textContent = ["The link holds the whole scenario; no server stores it.", problem, long].filter(Boolean).join(" ");
  };
  site.addEventListener("input", () => (setPreference("shareUrl", site.value.trim() || undefined), render()));
  render();
  fill(
    content,
    link,
    h("div.buttons", {}, copyButton(link)),
    remark,
    h("b", {}, "Or embed it in slides, a blog or a course site"),
    snippet,
    h("div.buttons", {}, copyButton(snippet, "Copy the code", "")),
    labelled("Public site for links", site),
  );
}

/** The folder of a playground, from its address as people type or paste it. */
function siteAt(text) {
  const address = /^https?:\/\//i.test(text) ? text : `https://${text}`;
  if (/\s/.test(text) || !URL.canParse(address) || /^[^/]+:\/\//.test(address.replace(/^https?:\/\//i, ""))) return null;
  const { origin, pathname } = new URL(address);
  return new URL(origin + pathname.replace(/\/?(index\.html)?$/, "/"));
}

function frameFor(address, title) {
  const quoted = (text) => text.replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<iframe src="${quoted(address)}" title="${quoted(title)}" width="700" height="500" loading="lazy" style="max-width: 100%; border: 1px solid #ccc"></iframe>`;
}
