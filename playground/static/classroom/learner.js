// What a learner sees of the class: their name, what the teacher sees, and the teacher's invitation.
import { labelled, showDialog } from "../dialogs/dialog.js";
import { button, h, setText, shorten } from "../dom.js";
import { Notice } from "../notice.js";
import { identity, onIdentityChange, remember } from "./identity.js";
import { Reporter } from "./reporter.js";

const SEES = "this name, the page or lesson that you are on and for how long, your predictions, the hints and solutions that you open, and which checks pass";
const TEACHERS_PAGES = ["room", "board"];
// A learner who is typing sends another message soon, with which a changed check can ride.
const CHECK_WAITS_SECONDS = 3;

export class Learner {
  /** The learner's name in the header of a lesson, and what the class has to say beneath it. */
  badge = button("", () => this.#showDialog(), "quiet.learner", { hidden: true, title: "Your name in this class, and what the teacher sees" });
  notice = new Notice();
  #reporter;
  #showing = "";

  constructor(app) {
    this.app = app;
    this.#reporter = new Reporter(app, () => this.#render());
    onIdentityChange(() => this.#render());
  }

  onPage(path, title) {
    this.#reporter.place = TEACHERS_PAGES.includes(path) ? null : { page: title };
    this.#reporter.changed(1);
    this.#render();
  }

  /** `failing` is the first thing that the check misses: null for nothing, undefined until it is known. */
  inLesson({ pack, id, failing }) {
    const { place } = this.#reporter;
    const lesson = `${pack}/${id}`;
    const hasMoved = lesson !== place.lesson;
    const check = failing === undefined && !hasMoved ? place.failing : plain(failing);
    if (!hasMoved && check === place.failing) return;
    this.#reporter.place = { ...place, lesson, failing: check };
    this.#reporter.changed(hasMoved ? undefined : CHECK_WAITS_SECONDS);
    this.#render();
  }

  ride() {
    this.#reporter.ride();
  }

  menu() {
    if (!this.#isInClass) return [];
    return [
      this.#canSend && { label: "Send my run to the teacher", hint: "who may show it to the class", action: () => this.#send() },
      { label: `You are ${identity().name}`, hint: "what the teacher sees", action: () => this.#showDialog() },
    ];
  }

  get #isInClass() {
    return Boolean(this.#reporter.inSession && this.#reporter.place);
  }

  get #canSend() {
    return Boolean(this.app.store?.draft?.replies);
  }

  #render() {
    const { name, told, answered } = identity();
    const { invitation, place } = this.#reporter;
    this.badge.hidden = !(this.#isInClass && place.lesson);
    setText(this.badge, name);
    const isInvited = this.#isInClass && invitation && invitation.id !== answered;
    // Somebody who is in that lesson already has nowhere to go.
    const isThere = isInvited && place.lesson && invitation.address === `course#${place.lesson.split("/").at(-1)}`;
    if (isThere) remember({ answered: invitation.id });
    const showing = isInvited && !isThere ? invitation.id : told || this.badge.hidden ? "" : `told ${name}`;
    if (showing === this.#showing) return;
    this.#showing = showing;
    if (!showing) this.notice.clear();
    else if (showing === invitation?.id) this.#invite(invitation);
    else this.#tell(name);
  }

  #tell(name) {
    const onDismiss = () => this.#settle({ told: true });
    const action = ["Change name", () => (onDismiss(), this.#showDialog())];
    this.notice.show(`You are ${name}. The teacher sees your lesson, predictions, hints, use of solutions and checks, and not what you type.`, { action, onDismiss });
  }

  #invite({ id, title, address }) {
    const onDismiss = () => this.#settle({ answered: id });
    const action = ["Go there", () => (onDismiss(), this.app.navigate(address))];
    this.notice.show(`The teacher invites you to “${title}”. Your own work is kept.`, { tone: "warn", action, onDismiss });
  }

  #settle(keys) {
    remember(keys);
    this.#render();
  }

  #showDialog() {
    const rename = ({ target }) => {
      if (target.value.trim()) this.#settle({ name: target.value.trim() });
      this.#reporter.changed(1);
    };
    const onkeydown = (event) => event.key === "Enter" && !event.isComposing && (event.preventDefault(), close());
    const name = h("input", { value: identity().name, maxlength: 40, oninput: rename, onkeydown });
    const { close } = showDialog(this.app, "You in this class", h("div.stack", {},
      labelled("Your name", name),
      h("p.muted", {}, `The teacher sees ${SEES}. They see nothing that you type, unless you send it.`),
      h("div.buttons", {}, button("Done", () => close(), "primary"), this.#canSend && button("Send my run to the teacher", () => (close(), this.#send()))),
    ));
    name.select();
  }

  async #send() {
    const shared = await this.app.request({ kind: "share", draft: this.app.store.draft });
    const { error } = shared.error ? shared : await this.#reporter.sendRun(shared.fragment);
    if (error) return this.app.notice.show(`Your run was not sent. ${error}`, { tone: "bad" });
    this.app.notice.show("The teacher has your run, and may put it on the projector.", { tone: "good", brief: true });
  }
}

/** A check's sentence without its Markdown, and short enough for the board. */
const plain = (sentence) => (sentence ? shorten(sentence.replaceAll(/`|\*\*/g, ""), 300) : null);
