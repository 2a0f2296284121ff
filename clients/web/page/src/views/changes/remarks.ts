import type { Line } from "../diff/patch";

/** What the user says of one line. */
export interface Remark {
  /** The subagent in whose diff the line is. Empty for the session's own. */
  agent: string;
  path: string;
  line: Line;
  text: string;
}

const QUOTED = 200;

export function isAt(remark: Remark, place: Omit<Remark, "text">): boolean {
  const [a, b] = [remark.line, place.line];
  const isSameLine =
    a.text === b.text && a.after === b.after && (a.after !== undefined || a.before === b.before);
  return isSameLine && remark.path === place.path && remark.agent === place.agent;
}

export const placeOf = ({ path, line }: Remark): string => `${path}:${line.after ?? line.before}`;

/** The message for the agent. Each line is quoted, since its number may no longer hold. */
export function review(remarks: readonly Remark[]): string {
  const paragraphs = remarks.map((remark) => {
    const { agent, line, text } = remark;
    const notes = [
      line.kind === "removed" && "a removed line",
      agent && `in the work of subagent ${agent}`,
    ].filter(Boolean);
    const quote = [...line.text.trim()].slice(0, QUOTED).join("");
    return `${placeOf(remark)}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}\n> ${quote}\n${text.trim()}`;
  });
  return ["I have reviewed the changes. Address these comments:", ...paragraphs].join("\n\n");
}
