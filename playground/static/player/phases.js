// A place in a run is {step, phase}: a step's index, and an index into PHASES.

const PHASES = ["Prompt", "Reply", "Parse", "Tool", "Observation"];
export const [PROMPT, REPLY, PARSE, TOOL, OBSERVATION] = PHASES.keys();

export const toolRan = (step) => step.calls?.some((call) => call.verb !== "did not run");

/** The phases that this step really went through. */
export function phasesOf(step) {
  if (!step.pieces.length) return [PROMPT];
  const phases = [PROMPT, REPLY, PARSE];
  if (toolRan(step)) phases.push(TOOL);
  if (step.pieces.length > 1 || step.statuses) phases.push(OBSERVATION);
  return phases;
}

export const isComplete = (step, phase) => phase >= phasesOf(step).at(-1);

/** Reading an answer is also the end of the run, and that is the line of the loop to look at. */
export const phaseName = (step, phase) => (step.answer && isComplete(step, phase) ? "Stop" : PHASES[phase]);

/** How many steps may be given away at this place. */
export function stepsKnown(view, place, hideAhead) {
  return hideAhead ? place.step + isComplete(view.steps[place.step], place.phase) : Infinity;
}

export function isAtEnd(view, place) {
  const last = view.steps.length - 1;
  return place.step > last || (place.step === last && isComplete(view.steps[last], place.phase));
}

/** The place itself, or the end of a run that is too short to have it. */
export function clamp(view, place) {
  const last = view.steps.length - 1;
  return isAtEnd(view, place) ? { step: last, phase: phasesOf(view.steps[last]).at(-1) } : place;
}

export function caption(step, phase) {
  switch (phase) {
    case PROMPT:
      if (step.demand) return "The next prompt would pass the limit, so the loop asks for a summary of the oldest steps.";
      return `The model remembers nothing, so the loop sends it ${step.size[0].toLocaleString("en")} characters.`;
    case REPLY:
      return "The model writes text. Nothing has run yet.";
    case PARSE:
      return step.parse;
    case TOOL:
      if (step.calls[0].calls) return "The code runs. The loop makes each call that it asks for.";
      return step.calls.some((call) => call.verb === "ran")
        ? "The loop runs the tool. The model never does."
        : "The result comes from the log; nothing runs.";
    default:
      if (step.statuses?.includes("waiting")) return "The loop pauses, and asks a person whether the call may run.";
      if (step.answer) return "The code gave an answer, and the loop stops. It does not check it.";
      if (step.pieces.length === 1) return "The run ends here. The model is told nothing.";
      if (!toolRan(step)) return "No tool ran, so the loop writes the observation itself.";
      return step.calls.some((call) => call.failed)
        ? "The error comes back as text, for the model to read next."
        : "The loop appends the result to the transcript.";
  }
}

/** The name of the line in loop.py that is running. */
export function loopLine(step, phase) {
  if (phase === TOOL) return "tool";
  if (phase === OBSERVATION && !step.answer) {
    const named = ["malformed", "unknown-tool", "tool-error"];
    return named.find((status) => step.statuses?.includes(status)) ?? "observation";
  }
  return phaseName(step, phase).toLowerCase();
}
