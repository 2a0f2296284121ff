export const LAYERS = ["built-in", "system", "user", "project", "environment"] as const;
export type Layer = (typeof LAYERS)[number];

/** The layers that a value came from, given `STELL_HOME`. A list adds up over several. */
export function layersOf(origin: string, home: string): Layer[] {
  const layerOf = (one: string): Layer => {
    if (one === "built-in") return one;
    if (/^STELL_[A-Z]+$/.test(one)) return "environment";
    if (one.startsWith("/etc/stell/")) return "system";
    // What is allowed for always in a project is kept in the user's folder.
    return one.startsWith(`${home}/`) && !one.startsWith(`${home}/projects/`) ? "user" : "project";
  };
  return [...new Set(origin.split(/, (?=\/)/).map(layerOf))];
}

/** A TOML string's text, if it is one that a line can hold. */
export function textOf(value: string): string | undefined {
  return /^"([^"\\\n]*)"$/.exec(value)?.[1] ?? /^'([^'\n]*)'$/.exec(value)?.[1];
}

/** A JSON string is a TOML string, but for the one control character that JSON leaves as it is. */
export const tomlOf = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f");
