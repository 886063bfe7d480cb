// The engine in this browser, as a transport. It replaces its worker when one is stuck, and when
// a stranger's code would otherwise share it with other work.
import { withStop } from "../dom.js";
import { download, Progress } from "./download.js";
import { IsolatedWorker } from "./isolated-worker.js";
import { pieceOf, Strangers } from "./strangers.js";

// Enough for a run to use up its tools' time on calls that each end a worker.
const MOST_RESTARTS = 8;

/** `sizes` has each archive's bytes by its path from `base`. `keep` stores them for use offline. */
export function fullPython(sizes, base, { keep }) {
  const progress = new Progress();
  const strangers = new Strangers();
  const addressed = Object.fromEntries(Object.entries(sizes).map(([path, size]) => [new URL(path, base), size]));
  let archives, code, worker;
  let queue = Promise.resolve();
  // How calls in the present work ended earlier workers.
  let fates = {};

  async function started() {
    if (worker?.alive) return worker;
    [archives, code] = await Promise.all([archives ?? download(addressed, progress, keep), code ?? workerCode()]);
    progress.show(worker ? "Starting a fresh Python." : "Starting Python. Your edits are kept, and run in a moment.");
    worker = new IsolatedWorker({ archives, code }, fates);
    await worker.ready.finally(() => progress.hide());
    return worker;
  }

  async function answer(message, piece) {
    if (strangers.mustPart(message, piece)) {
      worker?.end();
      fates = {};
    }
    for (let restarts = 0; ; restarts++) {
      try {
        const answered = { ...JSON.parse(await (await started()).ask(JSON.stringify(message))) };
        if (message.kind === "example") strangers.know(answered);
        return answered;
      } catch (error) {
        if (!error.call || restarts === MOST_RESTARTS) return { error: `Python stopped in this browser: ${withStop(error.message)}` };
        fates[error.call] = error.fate;
      }
    }
  }

  const inTurn = (task) => (queue = queue.then(task));
  const cannotStart = (error) => progress.show(`Python could not start in this browser: ${withStop(error.message)} An up-to-date one should work.`, null);
  return {
    /** Code in this answer came with the site, so it is no stranger's. */
    knowAsShipped: (answered) => strangers.know(answered),
    start: () => inTurn(() => started().then(() => performance.mark("python-ready"), cannotStart)),
    request(message, store) {
      const piece = pieceOf(message, store);
      return inTurn(() => answer(message, piece));
    },
  };
}

async function workerCode() {
  const response = await fetch(new URL("python-worker.js", import.meta.url));
  if (!response.ok) throw new Error("its worker could not be fetched");
  return response.text();
}
