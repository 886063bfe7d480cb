// The text of one reply. A native message is edited as its words and its calls, or as raw JSON.
import { button, fill, h, setText } from "../dom.js";
import { findingMarks } from "../highlight.js";
import { spaced } from "../player/message.js";
import { TextBox } from "./textbox.js";

const MESSAGE_KEY = /^\s*\{[^]*["'](?:role|content|tool_calls)["']\s*:/;
// JSON.parse would round such a number, and an edit elsewhere in the message would then change it.
const HUGE_NUMBER = /\d{16}|\de\+?\d{3}/i;
const MOST_CALLS = 50;
const KEYS = ["role", "content", "tool_calls", "finish_reason", "reasoning_content", "extra_content"];
const isEmpty = (value) => !value || (typeof value === "object" && !Object.keys(value).length);

/** The message behind a reply, or null if there is no taking it apart. */
export function unpack(text) {
  if (!MESSAGE_KEY.test(text)) return { content: text };
  try {
    const message = JSON.parse(text);
    const onlyContent = "content" in message && Object.entries(message).every(([key, value]) => KEYS.includes(key) || isEmpty(value));
    if (!(message.role === "assistant" || "tool_calls" in message || onlyContent)) return { content: text };
    const calls = message.tool_calls ?? [];
    const isText = (value) => typeof (value ?? "") === "string";
    const isCall = (call) => typeof call.function.name === "string" && isText(call.id);
    const isExact = calls.every((call) => isText(call.function.arguments)) || !HUGE_NUMBER.test(text);
    // Content that looks like a message would, once edited, be taken for one.
    const isWhole = isText(message.content) && !MESSAGE_KEY.test(message.content ?? "");
    return isWhole && isExact && calls.length <= MOST_CALLS && calls.every(isCall) ? message : null;
  } catch {
    return null;
  }
}

/** A line for each call, and plain text where the message holds nothing else. */
export function pack({ role = "assistant", content, tool_calls: calls, ...rest }) {
  if (!calls?.length && !Object.keys(rest).length) return content ?? "";
  const head = spaced({ role, content: calls?.length ? content || null : (content ?? ""), ...rest });
  if (!calls?.length) return head;
  return `${head.slice(0, -1)}, "tool_calls": [\n${calls.map((call) => `  ${spaced(call)}`).join(",\n")}\n]}`;
}

const argumentsOf = ({ function: { arguments: given } }) => (typeof (given ?? "") === "string" ? (given ?? "") : spaced(given));

export class ReplyBox {
  text = null;
  #chat = false;
  #raw = false;
  /** Null while the main box holds the whole reply. */
  #message = null;
  #rows = [];
  #marked = [];
  #calls = h("div.calls");
  #reasoning = h("p.muted.reasoning");

  /** `onInput(text, label)` has a label for an edit that is a step of its own in Undo. */
  constructor(label, place, onInput, sampleCall) {
    Object.assign(this, { place, onInput, sampleCall });
    this.main = new TextBox(label, (text) => this.#typeMain(text));
    this.input = this.main.input;
    this.add = button("+ Call", () => this.#addCall(), "quiet", { "aria-label": `Add a call to ${place}` });
    this.toggle = button("", () => this.#toggle(), "quiet");
    this.cutOff = button("cut off at the token limit ✕", () => this.#uncut(), "badge", { "data-tone": "warn" });
    this.foot = h("div.message-foot", {}, this.add, this.cutOff, this.toggle);
    this.cutOff.title = "Let the model finish: remove finish_reason";
    this.element = h("div.replybox", {}, this.#reasoning, this.main.element, this.#calls, this.foot);
  }

  set(text, chat) {
    if (text === this.text && chat === this.#chat) return;
    [this.text, this.#chat] = [text, chat];
    this.#show();
  }

  mirror(other) {
    this.set(other.text, other.#chat);
  }

  /** For another scenario, whose calls should not open as JSON. */
  leaveRaw() {
    if (!this.#raw) return;
    this.#raw = false;
    this.#show();
  }

  /** Underline the faults of the reply that was run. With no piece, there are none to show. */
  mark(piece, findings) {
    const fields = this.#message && piece?.fields;
    const marks = (box, field) => box.mark(field?.text === box.text ? findingMarks(box.text, field.faults) : []);
    if (fields) marks(this.main, fields.content);
    else this.main.mark(piece && this.main.text === this.text ? findingMarks(this.text, findings) : []);
    this.#rows.forEach(({ boxes }, nth) => {
      for (const [key, box] of Object.entries(boxes)) marks(box, fields?.calls?.[nth]?.[key]);
    });
    this.#marked = [this.text, piece, findings];
  }

  #show() {
    const whole = this.#chat ? unpack(this.text) : null;
    const message = (this.#message = this.#raw ? null : whole);
    const calls = message?.tool_calls ?? [];
    this.main.set(message ? (message.content ?? "") : this.text);
    this.input.placeholder = !message ? "What does the model write?" : calls.length ? "Text beside the call (optional)" : "An answer, or add a call";
    while (this.#rows.length < calls.length) this.#rows.push(this.#row(this.#rows.length));
    for (const row of this.#rows.splice(calls.length)) row.element.remove();
    this.#rows.forEach(({ element, boxes }, nth) => {
      if (!element.parentNode) this.#calls.append(element);
      boxes.name.set(calls[nth].function.name);
      boxes.arguments.set(argumentsOf(calls[nth]));
      boxes.id.set(calls[nth].id ?? "");
    });
    const thinking = message?.reasoning_content;
    fill(this.#reasoning, typeof thinking === "string" && thinking ? `Reasoning: ${thinking}` : null);
    this.foot.hidden = !this.#chat;
    this.element.classList.toggle("in-parts", Boolean(message));
    this.add.hidden = !message;
    this.cutOff.hidden = message?.finish_reason !== "length";
    this.toggle.setAttribute("aria-disabled", !whole);
    setText(this.toggle, message ? "Raw message" : whole ? "Text and calls" : "Only editable as a raw message");
  }

  #typeMain(text) {
    if (this.#message && !MESSAGE_KEY.test(text)) return this.#edit({ content: text });
    // A whole message takes the place of this one, and stays in the box as it was typed.
    this.#raw = this.#chat;
    this.#report(text);
  }

  #edit(changes, label) {
    this.#report(pack({ ...this.#message, ...changes }), label);
  }

  #report(text, label) {
    this.set(text, this.#chat);
    this.onInput(text, label);
  }

  #toggle() {
    this.#raw = Boolean(this.#message);
    this.#show();
    if (this.#marked[0] === this.text) this.mark(...this.#marked.slice(1));
  }

  #uncut() {
    const { finish_reason: _, ...rest } = this.#message;
    this.#report(pack(rest), "finish reason");
    this.input.focus();
  }

  #addCall() {
    const calls = this.#message.tool_calls ?? [];
    const sample = calls.at(-1) ?? unpack(this.sampleCall())?.tool_calls?.[0];
    let number = calls.length + 1;
    while (calls.some((call) => call.id === `call_${number}`)) number++;
    const call = { id: `call_${number}`, type: "function", function: sample?.function ?? { name: "", arguments: "{}" } };
    this.#edit({ tool_calls: [...calls, call] }, "add call");
    const input = this.#rows.at(-1)?.boxes.name.input;
    input?.focus();
    input?.select();
  }

  #row(nth) {
    const name = `call ${nth + 1} of ${this.place}`;
    const change = (edit) => (text) => {
      const calls = this.#message.tool_calls;
      this.#edit({ tool_calls: calls.with(nth, edit(calls[nth], text)) });
    };
    const inFunction = (key) => change((call, text) => ({ ...call, function: { ...call.function, [key]: text } }));
    const boxes = {
      name: new TextBox(`Tool of ${name}`, inFunction("name")),
      id: new TextBox(`Id of ${name}`, change((call, id) => ({ ...call, id }))),
      arguments: new TextBox(`Arguments of ${name}`, inFunction("arguments")),
    };
    for (const [key, box] of Object.entries(boxes)) {
      box.element.classList.add(`call-${key}`);
      box.input.placeholder = key === "name" ? "tool" : key;
      if (key !== "arguments") box.input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    }
    const remove = () => {
      this.#edit({ tool_calls: this.#message.tool_calls.toSpliced(nth, 1) }, "delete call");
      this.add.focus();
    };
    const removeButton = button("✕", remove, "quiet", { "aria-label": `Delete ${name}` });
    const { name: tool, id, arguments: given } = boxes;
    return { boxes, element: h("div.call", {}, tool.element, given.element, id.element, removeButton) };
  }
}
