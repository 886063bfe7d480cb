import { button, h } from "./dom.js";

/** Copies a text box. navigator.clipboard is withheld over plain HTTP, which is what a room has. */
export function copyButton(box, label = "Copy", style = "primary") {
  const status = h("span.muted", { role: "status" });
  const copy = () => {
    box.select();
    status.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
    setTimeout(() => (status.textContent = ""), 4000);
  };
  return [button(label, copy, style), status];
}
