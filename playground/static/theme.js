// Light or dark: as the system has it, unless the visitor has chosen.
import { onPieceChange } from "./my-work/pieces.js";
import { preferences, setPreference } from "./my-work/preferences.js";

const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => preferences().dark ?? system.matches;

export function followTheme(root) {
  const apply = () => root.classList.toggle("dark", isDark());
  system.addEventListener("change", apply);
  onPieceChange(apply);
  apply();
}

export function themeEntry() {
  const dark = !isDark();
  return { label: dark ? "Dark theme" : "Light theme", action: () => setPreference("dark", dark === system.matches ? undefined : dark) };
}
