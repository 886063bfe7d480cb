// The teacher's board: the votes, who is stuck, and the runs that learners have sent.
import { download } from "../bytes.js";
import { askForBoard, asTeacher, bringToLesson, bringToScenario, isTeacher, keyIn, noteProjected, refusal, renewKeyInOtherTabs, restoreOwnScenario, setKey } from "../classroom/teacher.js";
import { labelled, showDialog } from "../dialogs/dialog.js";
import { button, count, fill, h, setText } from "../dom.js";
import { nameOf } from "../draft.js";
import { Store } from "../my-work/store.js";
import { ClassLists } from "./board-class.js";
import { Votes } from "./board-votes.js";

export const styles = ["pages/board.css"];

const POLL_MS = 700;
const LATE_MS = 3000;
const PARTIAL = "This board shows only the learners who are connected to this server. If several replicas serve this address, it is partial.";

export default async function start(root, app, lifetime) {
  if (!app.setup.board) return fill(root, h("p.message", { "data-tone": "none" }, "There is no board here. Start the app with react-playground serve, or set REACT_PLAYGROUND_TEACHER_KEY."));
  if (!isTeacher()) return askForKey(root, app, refusal || "The board is for the teacher. Its key is in the address that the server printed when it started.");
  const { lessons } = await app.requestOnce("board-lessons");
  if (lifetime.aborted) return;
  const board = new Board(app, lessons, lifetime);
  while (!lifetime.aborted) {
    const late = setTimeout(() => (board.offline.hidden = false), LATE_MS);
    const answer = await askForBoard(app);
    clearTimeout(late);
    if (lifetime.aborted) return;
    if (answer.error) return board.project(false), askForKey(root, app, answer.error);
    board.render(answer);
    if (!board.element.isConnected) fill(root, board.element), fill(app.toolbar, board.toolbar), renewKeyInOtherTabs();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function askForKey(root, app, reason) {
  const input = h("input", { type: "password", autocomplete: "off", required: true });
  const submit = (event) => {
    event.preventDefault();
    const typed = input.value.trim();
    setKey(/^https?:\/\/\w/.test(typed) ? (keyIn(typed) ?? typed) : typed);
    // A tab takes its part in the class, and lists its pages, as it loads.
    location.reload();
  };
  const open = h("button.primary", { type: "submit" }, "Open the board");
  setKey(null);
  fill(app.toolbar);
  fill(root, h("form.board-key", { onsubmit: submit }, h("p", {}, reason), labelled("Key, or the printed address", input), open));
}

class Board {
  offline = h("p.message", { "data-tone": "warn", hidden: true }, "The server is not answering. The board goes on when it is back.");
  #partial = h("p.message", { "data-tone": "none" }, PARTIAL);
  #problem = h("p.message", { "data-tone": "bad" });
  #tally = h("span.muted.headcount");

  constructor(app, lessons, lifetime) {
    this.app = app;
    const leave = button("Leave the projector view", () => this.project(false), "quiet.leave");
    this.votes = new Votes(lessons, app.base, (lesson) => bringToLesson(app, lesson), leave);
    this.lists = new ClassLists(lessons, (learner) => this.#showRun(learner));
    this.projector = button("Projector view", () => this.project(true));
    this.toolbar = [this.#tally, this.projector, button("Progress as CSV", () => this.#saveProgress()), button("New class", () => this.#askAboutNewClass())];
    const columns = h("div.board-columns", {}, h("div", {}, this.votes.element, this.lists.runs, this.votes.others), this.lists.element);
    this.element = h("div.board", {}, this.offline, this.#problem, this.#partial, columns);
    const store = Store.working(app.setup);
    restoreOwnScenario(store);
    app.menu = () => [{ label: "Bring everyone to my scenario", hint: nameOf(store.draft), action: () => bringToScenario(app, store.draft) }];
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.project(false), { signal: lifetime });
  }

  render(answer) {
    this.offline.hidden = true;
    this.#partial.hidden = !answer.partial;
    this.#problem.hidden = !answer.problem;
    setText(this.#problem, answer.problem ?? "");
    setText(this.#tally, `${count(answer.learners.filter(({ away }) => !away).length, "learner")} here`);
    this.votes.render(answer);
    this.lists.render(answer);
  }

  /** One prediction and no names. */
  project(on) {
    if (on === this.element.classList.contains("projecting")) return;
    this.element.classList.toggle("projecting", on);
    if (on) this.votes.conceal();
    (on ? this.votes.reveal : this.projector).focus();
  }

  async #saveProgress() {
    const file = await asTeacher(this.app, { kind: "board-csv" });
    if (file.error) this.app.notice.show(file.error, { tone: "bad" });
    else download(file);
  }

  #askAboutNewClass() {
    const begin = async () => {
      close();
      const { error } = await asTeacher(this.app, { kind: "board-new-class" });
      this.app.notice.show(error ?? "A new class has begun.", { tone: error ? "bad" : "good", brief: !error });
    };
    const cancel = button("Cancel", () => close());
    const { close } = showDialog(this.app, "Start a new class?", h("div.stack", {},
      h("p", {}, "This deletes the names, votes, results and runs on the board, and cannot be undone. Learners keep their own work."),
      h("div.buttons", {}, button("Start a new class", begin, "primary"), button("Save the CSV first", () => this.#saveProgress()), cancel),
    ));
    cancel.focus();
  }

  /** It opens as a link does, so it replaces none of the teacher's own work. */
  async #showRun(learner) {
    const { address, error } = await asTeacher(this.app, { kind: "board-run", learner });
    if (error) return this.app.notice.show(error, { tone: "bad" });
    this.app.notice.clear();
    noteProjected(Store.working(this.app.setup), address);
    await this.app.navigate(address);
    this.app.present?.();
  }
}
