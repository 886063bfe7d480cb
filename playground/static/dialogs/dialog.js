import { button, h, uniqueId } from "../dom.js";

/** Show a modal dialog, in place of any other. Its `lifetime` ends when it is closed. */
export function showDialog(app, title, content, { wide = false } = {}) {
  app.root.querySelector("dialog[open]")?.close();
  const [id, closing] = [uniqueId(), new AbortController()];
  const dialog = h(
    wide ? "dialog.wide" : "dialog",
    { role: "dialog", "aria-labelledby": id, onclose: () => (closing.abort(), dialog.remove()) },
    h("div.dialog-body", {}, h("h2", { id }, title), content, button("✕", () => dialog.close(), "quiet.close", { "aria-label": "Close" })),
  );
  // Only the backdrop is the dialog's own element.
  dialog.addEventListener("pointerdown", ({ target }) => target === dialog && dialog.close());
  app.root.append(dialog);
  dialog.showModal();
  return { close: () => dialog.close(), lifetime: closing.signal };
}

export function labelled(label, input) {
  input.id ||= uniqueId();
  return h("div.field.wide", {}, h("label", { for: input.id }, label), input);
}

/** A button that asks for files. */
export function fileButton(label, onFiles, attributes = {}) {
  const choose = () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onFiles(files);
  };
  const input = h("input", { type: "file", hidden: true, onchange: choose, ...attributes });
  return [button(label, () => input.click()), input];
}
