// "What the model sees": the exact prompt of one step, put together from the pieces.
import { button, count, fill, h } from "../dom.js";
import { verbatim } from "../highlight.js";
import { messageLines, spaced } from "./message.js";

// Of a longer prompt, only the end is drawn until the reader asks for more.
const MOST_PIECES = 200;
const MOST_CHARACTERS = 200_000;

export class PromptPane {
  #summary = h("p.muted");
  #asJson = h("input", { type: "checkbox", onchange: () => this.#draw() });
  #choice = h("label.check", {}, this.#asJson, "As JSON");
  #instructionsText = h("pre");
  #instructionsLabel = h("summary");
  #instructions = h("details.instructions", {}, this.#instructionsLabel, this.#instructionsText);
  #leftOut = h("details.instructions.left-out", { hidden: true });
  #scroller = h("div.scroll", { tabindex: 0, role: "region", "aria-label": "The prompt" });
  element = h("div.stack", {}, h("div.prompt-head", {}, this.#summary, this.#choice), this.#instructions, this.#leftOut, this.#scroller);
  #shown = {};
  #unfolded = null;

  render(view, place, _, paint) {
    if (this.#shown.view === view && this.#shown.step === place.step) return;
    this.#shown = { view, step: place.step, paint, pages: 1 };
    this.#draw();
  }

  #draw() {
    const { view, step: index, paint, pages } = this.#shown;
    const step = view.steps[index];
    const part = view.parts[step.part];
    const [characters, , hidden] = step.size;
    const earlier = view.steps.slice(part.first + hidden, step.demand ? part.first + step.end : index).map(sentOf);
    if (step.demand) earlier.push([step.demand]);
    const all = [...wholeOpening(view, step.part), step.summary ?? [], ...earlier.slice(0, -1)].flat();
    let room = pages * MOST_CHARACTERS;
    const left = all.findLastIndex((piece, at) => (room -= all[at + 1]?.text.length ?? 0) < 0 || all.length - at > pages * MOST_PIECES) + 1;
    const old = all.slice(left);
    const showMore = () => (this.#shown.pages++, this.#draw(), (this.#scroller.scrollTop = 0), this.#scroller.focus());
    const more = left > 0 && button(`Show more of the ${count(left, "earlier message")} that it also sends`, showMore, "link");
    const added = earlier.at(-1) ?? [];

    const schemas = part.schemas.length ? `, and ${count(part.schemas.length, "tool schema")}` : "";
    this.#summary.textContent = [
      `Step ${index + 1} sends ${part.chat ? "these messages" : "this text"}:`,
      `${count(characters, "character")}${schemas}. The model remembers nothing else.`,
      part.chat && part.guessed.length ? "The log has no schemas, so some are guessed from its calls." : "",
      view.marks.some(({ kind, after }) => kind === "compaction" && after <= index) ? "That is the replay: what the real model was sent after its context was compacted is unknown." : "",
      hidden && !view.contextLimit ? `The window leaves out ${count(hidden, "earlier step")}.` : "",
    ].join(" ");
    this.#choice.hidden = !part.chat;
    this.#instructions.hidden = !part.instructions || part.chat;
    if (part.ownInstructions && part.instructions !== this.#unfolded) this.#instructions.open = true;
    this.#unfolded = part.instructions;
    this.#instructionsLabel.textContent = `Instructions (${count(part.instructions.length, "character")})`;
    fill(this.#instructionsText, verbatim(part.instructions));
    const draw = !part.chat ? asText : this.#asJson.checked ? asJson : asMessages;
    fill(this.#scroller, more, draw(old, added, part, paint));
    this.#markLeftOut(view.contextLimit ? view.steps.slice(part.first, part.first + hidden) : [], part.first, step.summary);
    // A new summary is at the top, and whatever else is new is at the bottom.
    this.#scroller.scrollTop = view.steps[index - 1]?.demand ? 0 : this.#scroller.scrollHeight;
  }

  #markLeftOut(steps, first, summarised) {
    const which = steps.length === 1 ? `Step ${first + 1} was` : `Steps ${first + 1} ${steps.length > 2 ? "to" : "and"} ${first + steps.length} were`;
    const text = steps.flatMap(sentOf).map((piece) => piece.text).join("\n");
    const shown = text.length > MOST_CHARACTERS ? `…${text.slice(-MOST_CHARACTERS)}` : text;
    this.#leftOut.hidden = !steps.length;
    fill(this.#leftOut, h("summary", {}, `${which} ${summarised ? "summarised away" : "trimmed"}: not sent`), h("pre", { tabindex: 0 }, h("del", {}, verbatim(shown))));
  }
}

/** A summary is sent ahead of the steps, and not in its own step's place. */
const sentOf = (step) => (step.demand ? step.pieces.slice(1) : step.pieces);

/** With the turns that a conversation sends again. */
function wholeOpening({ parts, steps }, last) {
  let pieces = [];
  for (let at = parts.findLastIndex((part, index) => index <= last && !part.repeats); at <= last; at++) {
    const { repeats, remembered, opening, first } = parts[at];
    const before = repeats ? steps.slice(parts[at - 1].first, first).flatMap((step) => step.pieces) : [];
    pieces = pieces.concat(before).slice(0, repeats).concat(remembered, opening);
  }
  return pieces;
}

const messageOf = ({ message, around, text }) => (around ? around[0] + JSON.stringify(text.slice(around[1].length)) + around[2] : message);

function asText(old, added) {
  const sent = (pieces) => verbatim(pieces.map((piece) => messageOf(piece) ?? piece.text).join("\n"));
  return h("pre.prompt", {}, sent(old), added.length ? ["\n", h("span.added", {}, sent(added))] : null);
}

function asJson(old, added, part) {
  const tools = part.schemas.length ? [{ text: `"tools": ${JSON.stringify(part.schemas, null, 2)}\n` }] : [];
  return asText([...tools, { text: '"messages":' }, ...part.system, ...old], added);
}

function asMessages(old, added, part, paint) {
  const tools = part.schemas.map(({ function: { name, description, parameters } }) =>
    row("tool", part.guessed.includes(name) ? "guessed" : "schema", [h("b", {}, name), " ", verbatim(description), "\n", note("parameters: ", spaced(parameters))]),
  );
  const rows = added.map((piece) => messageRow(piece, paint));
  for (const each of rows) each.classList.add("added");
  return h("div.prompt", {}, tools, [...part.system, ...old].map((piece) => messageRow(piece, paint)), rows);
}

/** From the message that is sent, which is not always the reply that the model wrote. */
function messageRow(piece, paint) {
  const { role, content, tool_calls: calls = [], tool_call_id: answers, reasoning_content: reasoning } = JSON.parse(messageOf(piece));
  const field = (text) => ({ text: typeof (text ?? "") === "string" ? (text ?? "") : JSON.stringify(text) });
  const fields = {
    reasoning: field(reasoning),
    content: field(content),
    calls: calls.map(({ id, function: call }) => ({ id: field(id), name: field(call.name), arguments: field(call.arguments) })),
  };
  return row(piece.author, role, [answers && note(`tool_call_id: ${answers}\n`), role === "assistant" ? messageLines(fields, false, paint) : (paint?.text ?? verbatim)(fields.content.text)]);
}

const note = (...words) => h("span.message-note", {}, words);
const row = (author, role, body) => h("div.row.sent", { "data-author": author }, h("span.who", {}, role), h("pre.text", {}, body));
