// The whole page as a component. It has a header and menus of its own, so it takes the window.
import { start } from "../app.js";
import { h } from "../dom.js";
import { BASE, StreamlitTransport } from "./streamlit.js";

let transport = null;

/** Streamlit calls this whenever the server's data changes. The page lives outside its elements. */
export default function render(component) {
  const isFirst = !transport;
  (transport ??= new StreamlitTransport()).render(component);
  if (!isFirst) return;
  component.parentElement.closest("body > *").style.display = "none";
  dismissConnectionErrors();
  start(document.body.appendChild(h("div")), transport, { base: BASE });
}

// When the connection drops, Streamlit puts up a dialog that blocks the page. Here nothing needs
// to stop: stepping is local, and messages are sent again. If this misses one, a person closes it.
function dismissConnectionErrors() {
  let typingIn = null;
  document.addEventListener("focusin", ({ target }) => target.closest(".rp") && (typingIn = target));
  const dismiss = () => {
    for (const close of document.querySelectorAll('body > :not(.rp) [role="dialog"] button[aria-label="Close"]')) {
      close.click();
      queueMicrotask(() => typingIn?.focus({ preventScroll: true }));
    }
  };
  new MutationObserver(dismiss).observe(document.body, { childList: true });
  dismiss();
}
