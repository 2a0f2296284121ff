import { argumentsOf } from "./entries";

export interface Line {
  sign: "+" | "-" | " ";
  text: string;
}

const linesOf = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
const signed = (sign: Line["sign"], lines: string[]): Line[] => lines.map((text) => ({ sign, text }));

function replacement(old: string[], fresh: string[]): Line[] {
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  return [
    ...signed(" ", old.slice(0, head)),
    ...signed("-", old.slice(head, old.length - tail)),
    ...signed("+", fresh.slice(head, fresh.length - tail)),
    ...signed(" ", old.slice(old.length - tail)),
  ];
}

function patchLine(line: string): Line {
  const sign = line[0];
  const isChange = (sign === "+" || sign === "-") && !/^(\+\+\+|---) /.test(line);
  return isChange ? { sign, text: line.slice(1) } : { sign: " ", text: line.replace(/^ /, "") };
}

export const EDITORS = ["write_file", "edit_file", "apply_patch"];

/** What a call would write, as far as its arguments tell. Unset for a tool that edits nothing. */
export function editOf(tool: string, text: string): Line[] | undefined {
  if (!EDITORS.includes(tool)) return undefined;
  const { content, old_string, new_string, patch } = argumentsOf(text);
  if (tool === "write_file" && typeof content === "string") return signed("+", linesOf(content));
  if (tool === "apply_patch" && typeof patch === "string") return linesOf(patch).map(patchLine);
  if (tool === "edit_file" && typeof old_string === "string" && typeof new_string === "string") {
    return replacement(linesOf(old_string), linesOf(new_string));
  }
  return undefined;
}
