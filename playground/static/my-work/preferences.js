// Small choices that belong to no one page.
import { PREFERENCES } from "./merging.js";
import * as pieces from "./pieces.js";

export const preferences = () => pieces.get(PREFERENCES)?.value ?? {};

export const preferencesPiece = (value) => ({ kind: "settings", name: "Preferences", value });

export function setPreference(name, choice) {
  pieces.put(PREFERENCES, preferencesPiece({ ...preferences(), [name]: choice }));
}
