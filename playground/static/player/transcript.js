// The transcript up to a place in the run. What lies ahead is not in the document at all.
import { appendBatched, h, removeBatched, reveal } from "../dom.js";
import { verbatim } from "../highlight.js";
import { OBSERVATION, PARSE, REPLY, TOOL, isAtEnd, isComplete } from "./phases.js";
import { asideRow, callRow, findingRow, pieceRow } from "./rows.js";

const MANY_STEPS = 60;

export class Transcript {
  /** Whether the "rules", or a reply such as "reply 2", may be changed. A lesson offers no fix that it would refuse. */
  mayChange = () => true;
  #view;
  #sections = [];
  #signatures = [];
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
    this.element = h("div.transcript.scroll", attributes, this.#list, this.#closing);
  }

  /** `remarks` maps a step's index to a note on it, such as where two runs part: `under` that many pieces. */
  show(view, remarks = new Map()) {
    const codes = (step) => (step?.findings ?? []).map((finding) => finding.code).join();
    const before = this.#view?.steps;
    const changed = view.steps.flatMap((step, i) => (before && codes(step) !== codes(before[i]) ? [i] : []));
    const edited = before && view.parts[0].opening.at(-1).text === this.#view.parts[0].opening.at(-1).text;
    if (changed.length) this.#fresh = new Set(edited && changed.length <= 2 ? changed : []);
    this.#view = view;
    const oldRemarks = this.remarks;
    this.remarks = remarks;
    this.#signatures = view.steps.map((step, index) => {
      const part = view.parts[step.part];
      const opening = part.first === index && [part.label, part.opening];
      // A step that the engine did not send again is the same object as before.
      if (step === before?.[index] && !opening && !step.findings && !remarks.has(index) && !oldRemarks.has(index)) return this.#signatures[index];
      return JSON.stringify([{ ...step, size: 0 }, opening, remarks.get(index), step.findings && this.#offers(index)]);
    });
    this.element.classList.toggle("many", view.steps.length > MANY_STEPS);
  }

  render(place, scroll, openAll = false) {
    const view = this.#view;
    for (const { element } of this.#sections.splice(place.step + 1)) removeBatched(element);
    for (let index = 0; index <= place.step; index++) {
      const current = index === place.step;
      const phase = current ? place.phase : OBSERVATION;
      // How many of its findings are open: several at once would push the transcript off screen.
      const open = openAll || this.#fresh.has(index) ? Infinity : Number(current);
      const signature = this.#signatures[index];
      const old = this.#sections[index];
      if (old?.signature === signature && old.phase === phase && old.open === open) continue;
      const element = old?.element ?? h("div.step", { "data-number": index + 1 });
      refill(element, this.#rows(index, phase, open), this.#editing?.row);
      if (!old) appendBatched(this.#list, index, element);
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

  #rows(index, phase, open) {
    const step = this.#view.steps[index];
    const part = this.#view.parts[step.part];
    const pick = (source) => this.onPick && (() => this.onPick(index, source));
    const [reply, ...observations] = step.pieces;
    const rows = [];
    if (part.first === index) {
      if (part.label) rows.push(h("div.part", {}, part.label));
      rows.push(part.opening.map((piece) => pieceRow(piece, { onPick: pick({ author: "you" }) })));
    }
    const remark = this.remarks.get(index);
    const remarkRow = remark && h("div.remark", { "data-kind": remark.kind }, remark.text);
    if (!remark?.under) rows.push(remarkRow);
    if (reply && phase >= REPLY) {
      if (step.note) rows.push(asideRow(step.note));
      const findings = phase >= PARSE ? step.findings : [];
      rows.push(this.#editing?.step === index ? this.#editing.row : pieceRow(reply, { findings, onPick: pick({ author: "model" }) }));
      if (step.cut) rows.push(asideRow("The stop sequence cut off ", h("code", {}, verbatim(step.cut.trim()))));
      if (remark?.under === 1) rows.push(remarkRow);
    }
    for (let nth = 0; nth < Math.max(step.calls?.length ?? 0, observations.length); nth++) {
      const [call, piece] = [step.calls?.[nth], observations[nth]];
      if (call && phase >= TOOL) rows.push(callRow(call));
      if (piece && phase >= OBSERVATION) {
        const failed = step.statuses?.[nth] === "tool-error";
        // Python's complaint about a call that never started is not the tool's own word.
        const author = call?.verb === "did not run" ? "loop" : piece.author;
        rows.push(pieceRow({ ...piece, author }, { failed, onPick: pick({ author: piece.author, line: call?.line, call: call?.call }) }));
        if (remark?.under === nth + 2) rows.push(remarkRow);
      }
    }
    if (step.findings && isComplete(step, phase)) rows.push(this.findingRows(index, open));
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
