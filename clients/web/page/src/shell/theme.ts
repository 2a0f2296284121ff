import { Cell } from "../cell";

export type Theme = "system" | "light" | "dark";

const KEY = "stell.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const theme = new Cell((localStorage.getItem(KEY) ?? "system") as Theme);
/** For what cannot take its colours from the style sheet. */
export const dark = new Cell(false);

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
  dark.set(theme.get() === "system" ? system.matches : theme.get() === "dark");
}

export function setTheme(next: Theme): void {
  localStorage.setItem(KEY, next);
  theme.set(next);
  applyTheme();
}

system.addEventListener("change", applyTheme);
