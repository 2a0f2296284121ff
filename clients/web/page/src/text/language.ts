export type Language = "en" | "zh";

const KEY = "stell.language";

function chosen(): Language {
  if (typeof window === "undefined") return "en";
  return (localStorage.getItem(KEY) ?? navigator.language).startsWith("zh") ? "zh" : "en";
}

/** Fixed for the life of the page, so that strings are plain constants. */
export const language: Language = chosen();

export function setLanguage(next: Language): void {
  localStorage.setItem(KEY, next);
  location.reload();
}

/** A view's strings. The translation must have the same keys, and its functions the same parameters. */
export function strings<T>(en: T, zh: NoInfer<T>): T {
  return language === "zh" ? zh : en;
}

/** An English count with its noun: `1 file`, `2 files`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
