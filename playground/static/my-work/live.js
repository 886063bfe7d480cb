// A live model's run. It writes into a piece of its own, whichever page is showing, and is picked
// up again after a reload.
import { withoutScript } from "./given.js";
import * as pieces from "./pieces.js";

const POLL_MS = 300;
const followed = new Set();

/** Sends "text" as a reply arrives, and "end". A page that shows the end calls preventDefault. */
export const liveEvents = new EventTarget();

/** Keep the first `kept` replies, and let the model write the rest. No `server` means the host's. */
export async function startLive(app, store, kept, server, decided) {
  const run = crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "0");
  const { draft, given } = withoutScript(store, kept, decided);
  store.open("live run", { value: { draft, given, from: store.bookmark, live: { run, kept } } }, { foreign: store.foreign, own: true });
  const { id } = store;
  followed.add(run);
  const { error } = await app.request({ kind: "live-start", run, draft, server });
  if (error) end(app, id, { kept, recorded: 0, problem: error });
  else follow(app, id, { run, kept });
}

export function resumeLiveRuns(app) {
  const resume = () => {
    for (const { id, value } of pieces.all()) if (value.live && !followed.has(value.live.run)) follow(app, id, value.live);
  };
  // The tab that began a run may have been closed since.
  addEventListener("focus", resume);
  resume();
}

async function follow(app, id, { run, kept }) {
  followed.add(run);
  let state;
  do {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    state = await app.request({ kind: "live-poll", run });
    const { value } = pieces.get(id) ?? {};
    if (!value) return app.request({ kind: "live-stop", run });
    if (!value.live) return;
    if (kept + state.replies?.length > value.draft.replies.length) {
      const replies = [...value.draft.replies.slice(0, kept), ...state.replies];
      pieces.put(id, { value: { ...value, draft: { ...value.draft, replies, recorded_from: state.credit } } });
    }
    liveEvents.dispatchEvent(new CustomEvent("text", { detail: { id, text: state.arriving ?? "", warning: state.warning } }));
  } while (!state.done && !state.error);
  const recorded = pieces.get(id).value.draft.replies.length - kept;
  end(app, id, { kept, recorded, problem: state.error || state.problem, warning: state.warning });
}

/** A continuation that holds all of the piece that it began from takes that piece's place. */
function absorb(id, sourceId) {
  const [source, { value }] = [pieces.get(sourceId), pieces.get(id)];
  if (!source || source.value.pinned || source.value.typing || pieces.all().some((piece) => piece.value.from?.id === sourceId)) return;
  const start = ({ recorded_from, replies, ...rest }) => JSON.stringify([rest, replies.slice(0, source.value.draft.replies.length)]);
  if (start(source.value.draft) !== start(value.draft)) return;
  if (source.name) pieces.put(id, { name: source.name });
  pieces.remove(sourceId);
}

function end(app, id, { kept, recorded, problem, warning }) {
  const ending = problem
    ? `The live run ended at step ${kept + recorded + 1}. ${problem}`
    : !recorded && "The run is already over or paused at that point, so the model was not called.";
  const words = [ending, !problem?.includes(warning) && warning].filter(Boolean).join(" ");
  const detail = { id, words, warning, again: problem ? kept + recorded : null };
  const unseen = liveEvents.dispatchEvent(new CustomEvent("end", { detail, cancelable: true }));
  const { live, from, ...value } = pieces.get(id)?.value ?? {};
  // With no reply there is nothing to keep, and the desk goes back to the script.
  if (recorded) pieces.put(id, { value });
  else pieces.remove(id);
  if (recorded) absorb(id, from?.id);
  if (unseen) app.notice.show(`${ending ? "" : "The live run has finished. "}${words}${recorded ? " Its replies are in My work." : ""}`);
}
