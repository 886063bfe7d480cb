// Small choices that belong to no one page.
import * as pieces from "./pieces.js";

const ID = "preferences";

export const preferences = () => pieces.get(ID)?.value ?? {};

export function setPreference(name, choice) {
  pieces.put(ID, { kind: "settings", name: "Preferences", value: { ...preferences(), [name]: choice } });
}
