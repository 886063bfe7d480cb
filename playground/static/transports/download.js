// Fetch Python's archives, and show how far that has got. Their names change with their contents.
import { h } from "../dom.js";

// The service worker uses this name too, for the cache and for the lock on filling it.
const CACHE = "react-playground/python";

/** A strip at the foot of the window. */
export class Progress {
  #words = h("span");
  #bar = h("progress", { max: 1, "aria-label": "Getting Python" });
  element = h("div.python-progress", { role: "status", hidden: true }, this.#words, this.#bar);

  constructor() {
    document.head.append(h("link", { rel: "stylesheet", href: new URL("python.css", import.meta.url) }));
    document.body.append(this.element);
  }

  /** With no `fraction` the bar only shows that something is going on, and with null there is none. */
  show(words, fraction) {
    if (this.#words.textContent !== words) this.#words.textContent = words;
    if (fraction) this.#bar.value = fraction;
    else this.#bar.removeAttribute("value");
    this.#bar.hidden = fraction === null;
    this.element.hidden = false;
  }

  hide() {
    this.element.hidden = true;
  }
}

/** `sizes` has each archive's bytes by its address. Resolves with blobs, however many tries it takes. */
export async function download(sizes, progress, keep) {
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  const [blobs, received] = [{}, {}];
  const report = (address, bytes) => {
    received[address] = bytes;
    const fraction = Object.values(received).reduce((sum, size) => sum + size) / total;
    progress.show(`Getting Python (${Math.round(total / 1e6)} MB, once). Your edits are kept, and run when it is here.`, fraction);
  };
  const get = async ([address, size]) => (blobs[address] ??= await fetchWhole(address, size, keep, (bytes) => report(address, bytes)));
  const getAll = () => Promise.allSettled(Object.entries(sizes).map(get));
  for (let wait = 2000; ; wait = Math.min(2 * wait, 15_000)) {
    const results = await (navigator.locks?.request(CACHE, getAll).catch(getAll) ?? getAll());
    const failure = results.find(({ reason }) => reason)?.reason;
    if (!failure) return results.map(({ value }) => value);
    progress.show(failure.gone ? "This site has changed. Reload the page: your work is kept." : "Python could not be fetched. Trying again; your edits are kept.", null);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

async function fetchWhole(address, size, keep, report) {
  const cache = keep ? await globalThis.caches?.open(CACHE).catch(() => null) : null;
  const kept = await cache?.match(address);
  if (kept) return kept.blob();
  report(0);
  const response = await fetch(address);
  if (!response.ok) throw Object.assign(new Error(response.statusText), { gone: response.status === 404 });
  let bytes = 0;
  const counting = new TransformStream({
    transform(chunk, output) {
      report((bytes += chunk.length));
      output.enqueue(chunk);
    },
  });
  const blob = await new Response(response.body.pipeThrough(counting)).blob();
  // A Wi-Fi login page answers any address.
  if (blob.size !== size) throw new Error("It is not the file that was asked for.");
  await cache?.put(address, new Response(blob)).catch(() => {});
  return blob;
}
