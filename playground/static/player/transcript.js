// The transcript up to a place in the run. What lies ahead is not in the document at all.
import { appendBatched, button, count, h, removeBatched, reveal } from "../dom.js";
import { verbatim } from "../highlight.js";
import { OBSERVATION, PARSE, REPLY, TOOL, isAtEnd, isComplete } from "./phases.js";
import { asideRow, callRow, findingRow, pieceRow } from "./rows.js";

const MANY_STEPS = 60;
// Of a run with more steps, only the latest are drawn until the reader asks for earlier ones.
const [MOST_STEPS, PAGE] = [100, 25];

export class Transcript {
  /** Whether the "rules", or a reply such as "reply 2", may be changed. A lesson offers no fix that it would refuse. */
  mayChange = () => true;
  #view;
  #sections = [];
  #signatures = [];
  // The first step that is drawn, the earliest that was asked for, and the latest render.
  #from = 0;
  #earliest = Infinity;
  #again = null;
  #earlier = button("", () => this.#showEarlier(), "link", { hidden: true });
  /** detail.js, for a long run or a log. `ready` resolves once it has loaded or failed to. */
  #detail = null;
  ready = null;
  #loading = false;
  #awaitsFonts = false;
  #marks = new Map();
  // Steps whose findings an edit has just brought about. They open without being visited.
  #fresh = new Set();
  #editing = null;
  #list = h("div");
  #closing = h("div.closing");

  /** `onPick(step, source)` hears of a click on a line, `onFix(step, reply)` of a Fix, and `onFormat(name)` of a Switch. */
  constructor({ name = "Transcript", onPick, onFix, onFormat } = {}) {
    this.onPick = onPick;
    this.onFix = onFix;
    this.onFormat = onFormat;
    // The player announces each phase itself, in fewer words than a live log would.
    const attributes = { role: "log", "aria-live": "off", "aria-label": name, tabindex: 0 };
    this.element = h("div.transcript.scroll", attributes, this.#earlier, this.#list, this.#closing);
  }

  /** `remarks` maps a step's index to a note on it, such as where two runs part: `under` that many pieces. */
  show(view, remarks = new Map()) {
    const codes = (step) => (step?.findings ?? []).map((finding) => finding.code).join();
    const before = this.#view?.steps;
    const changed = view.steps.flatMap((step, i) => (before && codes(step) !== codes(before[i]) ? [i] : []));
    const edited = before && view.parts[0].opening.at(-1).text === this.#view.parts[0].opening.at(-1).text;
    if (changed.length) this.#fresh = new Set(edited && changed.length <= 2 ? changed : []);
    this.#view = view;
    this.remarks = remarks;
    this.#signatures = [];
    this.#marks = Map.groupBy(view.marks, (mark) => mark.after);
    if (view.long || view.logged) this.ready ??= this.#loadDetail();
    this.element.classList.toggle("counted", view.long);
    this.element.classList.toggle("many", view.steps.length > MANY_STEPS);
  }

  /** detail.js, if this run is drawn with it. */
  get detail() {
    return this.#view.long || this.#view.logged ? this.#detail : null;
  }

  async #loadDetail() {
    this.#loading = true;
    this.#detail = await import("./detail.js").catch(() => null);
    await this.#detail?.loadStyle(this.element);
    this.#loading = false;
    if (this.#again) this.render(this.#again, true);
  }

  #signature(index) {
    const step = this.#view.steps[index];
    const part = this.#view.parts[step.part];
    const opening = part.first === index && [part.label, part.opening];
    const marks = [Boolean(this.detail), this.#marks.get(index), this.#marks.get(index + 1)];
    return (this.#signatures[index] ??= JSON.stringify([{ ...step, size: 0 }, opening, marks, this.remarks.get(index), step.findings && this.#offers(index)]));
  }

  #showEarlier() {
    const top = this.#from;
    this.#earliest = Math.max(0, top - 4 * PAGE);
    this.render(this.#again, false);
    this.#sections[top]?.element.scrollIntoView({ block: "nearest" });
    if (this.#earlier.hidden) this.element.focus({ preventScroll: true });
  }

  render(place, scroll, openAll = false) {
    const view = this.#view;
    if (Math.abs(place.step - this.#again?.step) > 1) this.#earliest = Infinity;
    this.#again = place;
    if (this.#loading) return;
    const latest = Math.max(0, Math.floor((place.step - 5) / PAGE) * PAGE);
    const from = openAll || view.steps.length <= MOST_STEPS ? 0 : Math.min(latest, this.#earliest);
    this.#sections.splice(from === this.#from ? place.step + 1 : 0).forEach(({ element }) => removeBatched(element));
    this.#from = from;
    this.#earlier.hidden = !from;
    this.#earlier.textContent = from ? `Show more of the ${count(from, "earlier step")}` : "";
    for (let index = from; index <= place.step; index++) {
      const current = index === place.step;
      const phase = current ? place.phase : OBSERVATION;
      // How many of its findings are open: several at once would push the transcript off screen.
      const open = openAll || this.#fresh.has(index) ? Infinity : Number(current);
      const signature = this.#signature(index);
      const old = this.#sections[index];
      if (old?.signature === signature && old.phase === phase && old.open === open) continue;
      const element = old?.element ?? h("div.step", { "data-number": index + 1 });
      refill(element, this.#rows(index, phase, open), this.#editing?.row);
      if (!old) appendBatched(this.#list, index - from, element);
      this.#sections[index] = { element, signature, phase, open };
    }
    const closing = isAtEnd(view, place) ? view.findings : [];
    this.#closing.replaceChildren(...closing.map((finding) => findingRow(finding, { open: true })));
    if (scroll) this.#scrollToEnd(this.#sections[place.step]?.element);
  }

  /** On a small screen, long findings must not push away the line that they are about. */
  #scrollToEnd(step) {
    const { element } = this;
    element.scrollTop = element.scrollHeight;
    // The lines wrap anew once their font has loaded.
    if (document.fonts.status === "loading" && !this.#awaitsFonts) {
      this.#awaitsFonts = true;
      document.fonts.ready.then(() => this.#scrollToEnd(step));
    }
    const findings = step?.querySelector(".row:has(> .finding)");
    const line = findings && [...step.querySelectorAll(":scope > .row:has(.text, .in-place)")].at(-1);
    if (!line) return;
    // Of a tall line, as much of the end as leaves room for the finding's title.
    const top = Math.max(line.getBoundingClientRect().top, findings.getBoundingClientRect().top - 0.65 * element.clientHeight);
    element.scrollTop -= Math.max(0, element.getBoundingClientRect().top - top);
  }

  /** From the next render, `row` stands in place of that step's reply. Null puts the reply back. */
  replaceReply(step, row) {
    for (const section of [this.#sections[this.#editing?.step], this.#sections[step]]) if (section) section.signature = "";
    this.#editing = row && { step, row };
  }

  /** Scroll to the start of a step that is already shown. */
  revealStep(index) {
    if (this.#sections[index]) reveal(this.element, this.#sections[index].element);
  }

  #offers(index) {
    const putsBack = this.#view.steps[index].findings.some(({ restores }) => restores);
    return { fix: putsBack || this.mayChange(`reply ${index + 1}`), format: this.mayChange("rules") };
  }

  /** One whole step, for the outline. `words` are searched for. */
  stepRows(index, words) {
    return this.#rows(index, OBSERVATION, Infinity, words);
  }

  #rows(index, phase, open, words = "") {
    const { detail } = this;
    const paint = detail?.painter(words);
    const marks = (after) => (detail && this.#marks.get(after)?.map((mark) => detail.markRow(mark, words))) ?? [];
    const step = this.#view.steps[index];
    const part = this.#view.parts[step.part];
    const pick = (source) => this.onPick && (() => this.onPick(index, source));
    const [reply, ...observations] = step.pieces;
    const rows = [];
    if (part.first === index) {
      if (part.label) rows.push(h("div.part", {}, part.label));
      const draw = (piece) => pieceRow(piece, { paint, onPick: pick({ author: "you" }) });
      const folds = detail && part.opening.length > 6;
      if (part.repeats || part.remembered.length) rows.push(asideRow("The earlier turns are sent again: see What the model sees."));
      rows.push(folds ? [detail.earlierTurns(part.opening.slice(0, -1), draw), draw(part.opening.at(-1))] : part.opening.map(draw));
      if (!index) rows.push(marks(0));
    }
    const remark = this.remarks.get(index);
    const remarkRow = remark && h("div.remark", { "data-kind": remark.kind }, remark.text);
    if (!remark?.under) rows.push(remarkRow);
    if (reply && phase >= REPLY) {
      if (step.demand) rows.push(asideRow(h("b", {}, "Summary."), " The loop asked for it, and sends it in place of the oldest steps."));
      if (step.note) rows.push(asideRow(step.note));
      const findings = phase >= PARSE ? step.findings : [];
      rows.push(this.#editing?.step === index ? this.#editing.row : pieceRow(reply, { findings, paint, onPick: pick({ author: "model" }) }));
      if (step.cut) rows.push(asideRow("The stop sequence cut off ", h("code", {}, verbatim(step.cut.trim()))));
      if (remark?.under === 1) rows.push(remarkRow);
    }
    for (let nth = 0; nth < Math.max(step.calls?.length ?? 0, observations.length); nth++) {
      const [call, piece] = [step.calls?.[nth], observations[nth]];
      if (call && phase >= TOOL) rows.push(callRow(call, Boolean(paint && reply.fields)));
      if (piece && phase >= OBSERVATION) {
        const failed = step.statuses?.[nth] === "tool-error";
        // Python's complaint about a call that never started is not the tool's own word.
        const author = call?.verb === "did not run" ? "loop" : piece.author;
        rows.push(pieceRow({ ...piece, author }, { failed, paint, onPick: pick({ author: piece.author, line: call?.line, call: call?.call }) }));
        if (remark?.under === nth + 2) rows.push(remarkRow);
      }
    }
    if (step.findings && isComplete(step, phase)) rows.push(this.findingRows(index, open));
    if (reply && isComplete(step, phase)) rows.push(marks(index + 1));
    return rows.flat().filter(Boolean);
  }

  findingRows(index, open) {
    const { findings, pieces } = this.#view.steps[index];
    const offers = this.#offers(index);
    const onFix = offers.fix && this.onFix && ((fix) => this.onFix(index, fix));
    const options = { reply: pieces[0]?.text, number: index + 1, onFix, onFormat: offers.format && this.onFormat };
    return findings.map((finding, nth) => findingRow(finding, { ...options, open: nth < open }));
  }
}

/** Leaves `kept` in the document if it stays, since taking it out would drop the cursor. */
function refill(element, rows, kept) {
  const at = kept?.parentElement === element ? rows.indexOf(kept) : -1;
  if (at < 0) return element.replaceChildren(...rows);
  for (const row of [...element.children]) if (row !== kept) row.remove();
  kept.before(...rows.slice(0, at));
  kept.after(...rows.slice(at + 1));
}
