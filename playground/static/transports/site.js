// The static site's host: answers that were written out, Python in a worker, and live runs.
import { start } from "../app.js";
import { migrate } from "../my-work/migrate.js";
import { isEmbedded, keepCoursesApart } from "../my-work/pieces.js";

const base = new URL("../..", import.meta.url);

/** `python` has each archive's size by its path, and `fixed` the kinds whose answers are files. */
export async function startSite({ python: sizes, fixed }) {
  let setup, needPython;
  // Python's megabytes must not hold up the first screen, unless that screen needs them.
  const host = new Promise((resolve) => (needPython = resolve)).then(async () => {
    const [{ fullPython }, { liveMessages }] = await Promise.all([import("./full-python.js"), import("./site-live.js")]);
    const python = fullPython(sizes, base, { keep: true });
    python.start().then(keepForOffline);
    return { python, live: liveMessages(python.request) };
  });

  async function request(message, store) {
    const { kind, draft, ...rest } = message;
    if (fixed.includes(kind)) {
      const answer = await writtenOut(kind);
      if (kind === "setup") setup ??= answer;
      if (answer) host.then(({ python }) => python.knowAsShipped(answer));
      if (answer) return answer;
    }
    const isOpening = kind === "run" && JSON.stringify(draft) === JSON.stringify(setup?.opening.draft);
    if (isOpening && setup.openingRun && !Object.entries(rest).some(([key, value]) => value && key !== "go")) {
      return structuredClone(setup.openingRun);
    }
    needPython();
    // The desk may have another piece on it by the time that Python's modules are here.
    const desk = store && { id: store.id, draft: store.draft, foreign: store.foreign, edited: store.edited };
    const { python, live } = await host;
    return (live[kind] ?? python.request)(message, desk);
  }

  // First, since what an earlier release stored may be from any site on this origin.
  if (!isEmbedded) migrate();
  keepCoursesApart(base.pathname);
  await start(document.getElementById("app"), { request, waitingFor: "Python" }, { base });
  setTimeout(needPython);
}

/** Null if it cannot be fetched. Compressed by `publish`, since a file host may not do it. */
async function writtenOut(kind) {
  try {
    const { body } = await fetch(new URL(`../answers/${kind}.bin`, import.meta.url));
    return await new Response(body.pipeThrough(new DecompressionStream("gzip"))).json();
  } catch {
    return null;
  }
}

function keepForOffline() {
  // Absent on plain http from another machine, and refused in some frames.
  navigator.serviceWorker?.register(new URL("service-worker.js", base)).catch(() => {});
}
