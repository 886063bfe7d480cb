// What a teacher's tabs share: the key, and the latest invitation.
import { uniqueId } from "../dom.js";
import { attempt } from "../my-work/pieces.js";

// Not in My work, whose backup gets passed around, and forgotten when the tab is closed.
const STORED = "react-playground/teacher";
const ASKING_MS = 3000;
const INVITATION_LASTS_MS = 3_600_000;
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
    if (news) return isTeacher() && keep(news);
    if (!answer) return isTeacher() && tabs.postMessage({ answer: kept });
    if (isAsking && keep(answer)) onKey();
    isAsking = false;
  };
  if (isAsking) tabs.postMessage({});
  // After that, a key is the answer to some other tab.
  setTimeout(() => (isAsking = false), ASKING_MS);
}

/** For a key that the server has taken. The other tabs may have one from before a restart. */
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
  const invitation = { id: uniqueId(), title: [...title].slice(0, 100).join(""), address };
  const { pause, error } = await asTeacher(app, { kind: "board-invite", ...invitation });
  if (error) return refuse(app, error);
  const news = { invitation, invited: Date.now() };
  keep(news);
  tabs?.postMessage({ news });
  app.notice.show(`Everyone is invited to “${invitation.title}”, and sees it within ${Math.ceil(1.25 * pause)} seconds. Their own work is kept.`, { tone: "good", brief: true });
}

const refuse = (app, error) => app.notice.show(`This was not offered. ${error}`, { tone: "bad" });

/** A restarted server is given the invitation again. A learner who has answered it is not asked twice. */
export async function askForBoard(app) {
  const { invitation, invited } = kept;
  const answer = await asTeacher(app, { kind: "board" });
  if (answer.error || !invitation || invitation !== kept.invitation) return answer;
  // Another of the teacher's browsers may have made a later one.
  const isOutdated = Date.now() - invited > INVITATION_LASTS_MS || (answer.invitation ?? invitation.id) !== invitation.id;
  if (isOutdated) keep({ invitation: null });
  else if (!answer.invitation) asTeacher(app, { kind: "board-invite", ...invitation });
  return answer;
}
