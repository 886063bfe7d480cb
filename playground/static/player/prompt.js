// "What the model sees": the exact prompt of one step, put together from the pieces.
import { count, fill, h } from "../dom.js";
import { verbatim } from "../highlight.js";
import { messageLines, spaced } from "./message.js";

export class PromptPane {
  #summary = h("p.muted");
  #asJson = h("input", { type: "checkbox", onchange: () => this.#draw() });
  #choice = h("label.check", {}, this.#asJson, "As JSON");
  #instructionsText = h("pre");
  #instructionsLabel = h("summary");
  #instructions = h("details.instructions", {}, this.#instructionsLabel, this.#instructionsText);
  #scroller = h("div.scroll", { tabindex: 0, role: "region", "aria-label": "The prompt" });
  element = h("div.stack", {}, h("div.prompt-head", {}, this.#summary, this.#choice), this.#instructions, this.#scroller);
  #shown = {};
  #unfolded = null;

  render(view, place) {
    if (this.#shown.view === view && this.#shown.step === place.step) return;
    this.#shown = { view, step: place.step };
    this.#draw();
  }

  #draw() {
    const { view, step: index } = this.#shown;
    const step = view.steps[index];
    const part = view.parts[step.part];
    const [characters, , hidden] = step.size;
    const earlier = view.steps.slice(part.first + hidden, index);
    const old = [...part.opening, ...earlier.slice(0, -1).flatMap((each) => each.pieces)];
    const added = earlier.at(-1)?.pieces ?? [];

    const schemas = part.schemas.length ? `, and ${count(part.schemas.length, "tool schema")}` : "";
    this.#summary.textContent = [
      `Step ${index + 1} sends ${part.chat ? "these messages" : "this text"}:`,
      `${count(characters, "character")}${schemas}. The model remembers nothing else.`,
      part.chat && part.guessed.length ? "The log has no schemas, so some are guessed from its calls." : "",
      hidden ? `The window leaves out ${count(hidden, "earlier step")}.` : "",
    ].join(" ");
    this.#choice.hidden = !part.chat;
    this.#instructions.hidden = !part.instructions || part.chat;
    if (part.ownInstructions && part.instructions !== this.#unfolded) this.#instructions.open = true;
    this.#unfolded = part.instructions;
    this.#instructionsLabel.textContent = `Instructions (${count(part.instructions.length, "character")})`;
    fill(this.#instructionsText, verbatim(part.instructions));
    const draw = !part.chat ? asText : this.#asJson.checked ? asJson : asMessages;
    fill(this.#scroller, draw(old, added, part));
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }
}

function asText(old, added) {
  const sent = (pieces) => verbatim(pieces.map((piece) => piece.message ?? piece.text).join("\n"));
  return h("pre.prompt", {}, sent(old), added.length ? ["\n", h("span.added", {}, sent(added))] : null);
}

function asJson(old, added, part) {
  const tools = part.schemas.length ? [{ text: `"tools": ${JSON.stringify(part.schemas, null, 2)}\n` }] : [];
  return asText([...tools, { text: '"messages":' }, ...part.system, ...old], added);
}

function asMessages(old, added, part) {
  const tools = part.schemas.map(({ function: { name, description, parameters } }) =>
    row("tool", part.guessed.includes(name) ? "guessed" : "schema", [h("b", {}, name), " ", verbatim(description), "\n", note("parameters: ", spaced(parameters))]),
  );
  const rows = added.map(messageRow);
  for (const each of rows) each.classList.add("added");
  return h("div.prompt", {}, tools, [...part.system, ...old].map(messageRow), rows);
}

/** From the message that is sent, which is not always the reply that the model wrote. */
function messageRow({ author, message }) {
  const { role, content, tool_calls: calls = [], tool_call_id: answers, reasoning_content: reasoning } = JSON.parse(message);
  const field = (text) => ({ text: typeof (text ?? "") === "string" ? (text ?? "") : JSON.stringify(text) });
  const fields = {
    reasoning: field(reasoning),
    content: field(content),
    calls: calls.map(({ id, function: call }) => ({ id: field(id), name: field(call.name), arguments: field(call.arguments) })),
  };
  return row(author, role, [answers && note(`tool_call_id: ${answers}\n`), role === "assistant" ? messageLines(fields) : verbatim(fields.content.text)]);
}

const note = (...words) => h("span.message-note", {}, words);
const row = (author, role, body) => h("div.row.sent", { "data-author": author }, h("span.who", {}, role), h("pre.text", {}, body));
