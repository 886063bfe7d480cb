// What the picture of the loop shows at one place in a run.
import { messageText } from "./message.js";
import { OBSERVATION, PARSE, PROMPT, REPLY, TOOL, isAtEnd, isComplete, toolRan } from "./phases.js";

const MOST_CHARACTERS = 160;
const ROUTES = {
  prompt: { from: "loop", to: "model" },
  reply: { from: "model", to: "loop" },
  call: { from: "loop", to: "tools" },
  result: { from: "tools", to: "loop" },
};
// Where a finding strikes. Any other is the model's own doing.
const STRIKES = {
  reply: ["malformed", "action-ignored", "text-dropped", "stray-text", "repaired", "cut-off"],
  call: ["unknown-tool", "bad-arguments", "duplicate-id"],
  tools: ["tool-error", "call-unanswered"],
  result: ["instruction-in-observation", "context-bloat"],
};
const STOPS = {
  answered: "stops here",
  "step-limit": "out of steps",
  "time-limit": "out of time",
  "script-ended": "out of replies",
  aborted: "aborts the run",
  waiting: "asks the user",
};

/**
 * `text` travels on `route`, or else rests with the loop. `author` wrote it. `failures` are the
 * parts and routes at which something has gone wrong, and `ending` is why the loop stops here.
 */
export function sceneAt(view, place, phase) {
  const step = view.steps[place.step];
  const complete = isComplete(step, phase);
  const scene = { ...movement(view, place.step, phase), failures: new Set() };
  if (phase >= PARSE && step.statuses?.includes("malformed")) scene.failures.add("reply");
  if (complete) {
    if (step.calls?.some((call) => call.verb === "did not run") && !step.statuses?.includes("waiting")) scene.failures.add("call");
    for (const { code } of step.findings ?? []) scene.failures.add(strikes(code, step));
    if (step.calls?.some((call) => call.verb !== "did not run" && call.failed)) scene.failures.add("tools");
  }
  if (isAtEnd(view, place) && view.outcome.stop) {
    scene.ending = STOPS[view.outcome.stop];
    if (view.outcome.stop === "script-ended") scene.failures.add("model");
    else if (!["answered", "waiting"].includes(view.outcome.stop)) scene.failures.add("loop");
    else if (view.task?.status === "not-done") scene.failures.add("model");
  }
  scene.toolsMissed = phase === OBSERVATION && !toolRan(step);
  return { ...scene, ...ROUTES[scene.route], text: glimpse(scene.text) };
}

function strikes(code, step) {
  const where = Object.keys(STRIKES).find((name) => STRIKES[name].includes(code)) ?? "model";
  return where === "tools" && !toolRan(step) ? "call" : where;
}

function movement(view, index, phase) {
  const step = view.steps[index];
  const [reply, ...observations] = step.pieces;
  const calls = step.calls ?? [];
  const ran = calls.filter((call) => call.verb !== "did not run");
  const listed = (some, key) => some.map((call) => call[key]).join("\n");
  switch (phase) {
    case PROMPT: {
      if (step.demand) return { route: "prompt", author: "loop", text: `… ${step.demand.text}` };
      const part = view.parts[step.part];
      const first = part.first === index;
      const { author, text } = (first ? part.opening : view.steps[index - 1].pieces).at(-1);
      const alone = first && !part.instructions && part.opening.length === 1 && !part.repeats && !part.remembered.length;
      const failed = !first && view.steps[index - 1].statuses?.at(-1) === "tool-error";
      return { route: "prompt", author, failed, text: alone ? text : `… ${text}` };
    }
    case REPLY:
      return { route: "reply", author: "model", text: reply.fields ? messageText(reply.fields) : reply.text };
    case PARSE: {
      if (calls[0]?.calls) return { author: "model", text: "a block of code" };
      const failed = step.statuses?.includes("malformed") || (step.answer && step.tone === "bad");
      return { author: "model", failed, text: step.answer ?? (listed(calls, "call") || fromFault(step)) };
    }
    case TOOL:
      return { route: "call", author: "loop", text: listed(ran, "call") };
    default:
      if (step.answer) return { author: "model", failed: step.tone === "bad", text: step.answer };
      return ran.length && !step.statuses.includes("waiting")
        ? { route: "result", author: "tool", failed: ran.some((call) => call.failed), text: listed(ran, "result") }
        : { author: "loop", text: observations.map((piece) => piece.text).join("\n") || "(nothing is appended)" };
  }
}

/** The reply from the start of its first line at fault, since there is room for about one. */
function fromFault({ pieces: [{ text, fields }], findings }) {
  if (fields) return messageText(fields);
  const start = findings?.find((finding) => finding.spans.length)?.spans[0][0] ?? 0;
  // Python counts code points.
  const before = Array.from(text.slice(0, 2 * start)).slice(0, start).join("");
  return text.slice(before.lastIndexOf("\n") + 1).trim() || text;
}

const glimpse = (text) => text.slice(0, MOST_CHARACTERS).trim().replace(/\s*\n\s*/g, " ↵ ") || "(nothing)";
