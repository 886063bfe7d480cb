// All that the page knows of Streamlit's private markup. If that changes, the page still works.

/** The page has a header and menus of its own, so Streamlit's stay out of sight. */
export function hideFrame() {
  const frame = document.getElementById("root");
  if (frame) frame.style.display = "none";
  dismissConnectionErrors();
}

/** Whether the server is connected and still at work on the last message. */
export const isWorking = () =>
  Boolean(document.querySelector('[data-test-script-state="running"][data-test-connection-state="CONNECTED"]'));

// When the connection drops, Streamlit puts up a dialog that blocks the page. Here nothing needs
// to stop: stepping is local, and messages are sent again.
function dismissConnectionErrors() {
  let typingIn = null;
  document.addEventListener("focusin", ({ target }) => target.closest(".rp") && (typingIn = target));
  new MutationObserver(() => {
    for (const dialog of document.querySelectorAll('[data-testid="stDialog"]')) {
      dialog.querySelector('button[aria-label="Close"]')?.click();
      queueMicrotask(() => typingIn?.focus({ preventScroll: true }));
    }
  }).observe(document.body, { childList: true });
}
