// What a teacher's tabs share: the key, and the learner's run that is on the projector.
import { shorten, uniqueId } from "../dom.js";
import { attempt } from "../my-work/pieces.js";
import { identity } from "./identity.js";

// Not in My work, whose backup gets passed around, and forgotten when the tab is closed.
const STORED = "react-playground/teacher";
const ASKING_MS = 3000;
// None in an embedded page.
let tabs;
let kept = attempt(() => JSON.parse(sessionStorage.getItem(STORED))) ?? {};

/** True if it will outlast a reload. */
function keep(keys) {
  kept = { ...kept, ...keys };
  return attempt(() => (sessionStorage.setItem(STORED, JSON.stringify(kept)), true));
}

export const isTeacher = () => Boolean(kept.key);
export const setKey = (key) => keep({ key });
export const asTeacher = (app, message) => app.request({ ...message, key: kept.key ?? "" });

export const askForBoard = (app, key = kept.key) => app.request({ kind: "board", key, browser: identity().id });

/** Why the key that this tab came with was refused. */
export let refusal = "";

/** Before a tab takes its part in the class, so that a wrong key leaves a learner a learner. */
export async function checkKey(transport) {
  if (!isTeacher()) return;
  refusal = (await askForBoard(transport)).error ?? "";
  if (refusal) setKey(null);
}

/** A `+` in a key is itself, and not the space that a form would mean by it. */
export const keyIn = (address) => new URLSearchParams(new URL(address).search.replaceAll("+", "%2B")).get("key");

/** The address may be on a projector, so the key does not stay in it. */
export function takeKeyFromAddress() {
  const address = new URL(location);
  if (!address.searchParams.has("key") || !/\/board\/?$/.test(address.pathname)) return;
  setKey(keyIn(address));
  address.searchParams.delete("key");
  history.replaceState(history.state, "", address);
}

/** A new tab asks the open ones for the key, or the teacher's own would join the class as a learner. */
export function shareKeyWithOtherTabs(onKey) {
  tabs = new BroadcastChannel(STORED);
  let isAsking = !isTeacher();
  tabs.onmessage = ({ data: { news, answer } }) => {
    if (news) {
      const wasLearner = !isTeacher();
      return keep(news) && wasLearner && onKey();
    }
    if (!answer) return isTeacher() && tabs.postMessage({ answer: { key: kept.key } });
    if (isAsking && keep(answer)) onKey();
    isAsking = false;
  };
  if (isAsking) tabs.postMessage({});
  // After that, a key is the answer to some other tab.
  setTimeout(() => (isAsking = false), ASKING_MS);
}

/** For a key that the server has taken. The other tabs may have an older one, or have joined as a learner. */
export const renewKeyInOtherTabs = () => tabs?.postMessage({ news: { key: kept.key } });

/** Lets the teacher bring the class to the lesson or the scenario that is open, on any page. */
export class Teacher {
  #lesson = null;

  constructor(app) {
    this.app = app;
  }

  onPage() {
    this.#lesson = null;
  }

  inLesson({ id }) {
    this.#lesson = id;
  }

  menu() {
    const { app } = this;
    const draft = app.store?.draft;
    const entry = (hint, action) => [{ label: "Bring everyone here", hint, action }];
    if (this.#lesson) return entry("offer the class this lesson", () => this.#bringToLesson());
    return draft?.replies ? entry("offer the class this scenario", () => bringToScenario(app, draft)) : [];
  }

  async #bringToLesson() {
    const { lessons } = await this.app.requestOnce("board-lessons");
    bringToLesson(this.app, lessons.find(({ id }) => id === this.#lesson));
  }
}

export const bringToLesson = (app, { id, title }) => invite(app, title, `course#${id}`);

export async function bringToScenario(app, draft) {
  const { fragment, error } = await app.request({ kind: "share", draft });
  if (error) return refuse(app, error);
  invite(app, draft.title || draft.question || "a scenario", fragment);
}

async function invite(app, title, address) {
  const invitation = { id: uniqueId(), title: shorten(title, 100), address };
  const { pause, error } = await asTeacher(app, { kind: "board-invite", ...invitation });
  if (error) return refuse(app, error);
  app.notice.show(`Everyone is invited to “${invitation.title}”, and sees it within ${Math.ceil(1.25 * pause)} seconds. Their own work is kept.`, { tone: "good", brief: true });
}

const refuse = (app, error) => app.notice.show(`This was not offered. ${error}`, { tone: "bad" });

/** Call before a learner's run takes the place of the teacher's own scenario on this desk. */
export const noteProjected = (store, address) => keep({ projected: { address, own: store.bookmark } });

export const isProjected = (address) => kept.projected?.address === address;

export function restoreOwnScenario(store) {
  if (!kept.projected) return;
  if (store.link?.fragment === kept.projected.address) store.open(null, kept.projected.own);
  keep({ projected: null });
}
