import { FROM_OUTSIDE } from "../bench.js";

/** Say why a scenario did not run. `run` gives leave for tools that reach outside the sandbox. */
export function showProblem(notice, { kind, message, line }, store, run) {
  if (kind === "consent") notice.show(store.foreign ? FROM_OUTSIDE : message, { tone: "warn", lasting: true, action: ["Run the tools", run] });
  else notice.show(line ? `Tool code, line ${line}: ${message}` : message, { tone: "bad", lasting: true });
}
