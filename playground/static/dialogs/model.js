// Where a live model is. The key stays in this page's memory, and is stored nowhere.
import { button, h } from "../dom.js";
import { preferences, setPreference } from "../my-work/preferences.js";
import { labelled, showDialog } from "./dialog.js";

const NO_MODEL = "Whoever started this playground has not set up a live model, and a visitor cannot. To use your own, run react-playground on your own computer.";
const keys = new Map();

/** `onRun(server)` is given undefined for the host's own model. */
export function showModel(app, onRun) {
  const { hostModel, ownModel } = app.setup;
  const run = (server) => (dialog.close(), onRun(server));
  const dialog = showDialog(app, "Live model", [
    hostModel && [h("p", {}, `The host has set up ${hostModel}.`), button("Run with the host's model", () => run(), "primary")],
    ownModel && serverForm(run),
    !hostModel && !ownModel && h("p", {}, NO_MODEL),
  ]);
}

function serverForm(run) {
  const known = preferences().model ?? { base_url: "http://localhost:11434/v1", model: "" };
  const required = { required: true, pattern: ".*\\S.*", spellcheck: "false" };
  // A key never follows a change of address.
  const address = h("input", { ...required, value: known.base_url, oninput: () => (key.value = keys.get(address.value.trim()) ?? (typedKey ? key.value : "")) });
  const model = h("input", { ...required, value: known.model, placeholder: "its name on that server" });
  const key = h("input", { type: "password", autocomplete: "off", oninput: () => (typedKey = true) });
  let typedKey = false;
  key.value = keys.get(known.base_url) ?? "";
  const onsubmit = (event) => {
    event.preventDefault();
    const server = { base_url: address.value.trim(), model: model.value.trim() };
    setPreference("model", server);
    keys.set(server.base_url, key.value);
    run({ ...server, api_key: key.value.trim() || null });
  };
  return h(
    "form.stack",
    { onsubmit },
    labelled("Address of an OpenAI-compatible server", address),
    h("p.muted", {}, "Ollama: port 11434. llama.cpp: 8080. vLLM: 8000. The address ends in /v1."),
    labelled("Model", model),
    labelled("API key, if it needs one", key),
    h("p.muted", {}, "The key is forgotten when you close or reload the page, and goes into no file or link. The model is called only when you click."),
    button("Run live", null, "primary", { type: "submit" }),
  );
}
