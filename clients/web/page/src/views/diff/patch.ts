import { parsePatch, type StructuredPatch, structuredPatch } from "diff";

export interface Line {
  /** A `gap` stands for unchanged lines that are not shown, and `unended` says that the line before has no break. */
  kind: "same" | "added" | "removed" | "gap" | "unended";
  text: string;
  /** Its number on each side that has it. */
  before?: number;
  after?: number;
  /** The stretch of `text` that differs from the line's counterpart. */
  edit?: [number, number];
}

export interface FileChange {
  path: string;
  status: "added" | "removed" | "changed";
  binary: boolean;
  /** Git's mode before and after, if that changed. */
  modes?: [string, string];
  lines: Line[];
  added: number;
  removed: number;
}

const NO_FILE = "/dev/null";
const WORD = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d_\ud800-\udfff]/u;

/** The files of a unified diff, of git's kind or a plain one. */
export function readPatch(patch: string): FileChange[] {
  // The parser knows a binary file only by the line that git prints when it leaves the bytes out.
  const known = patch.replaceAll("\nGIT binary patch\n", "\nBinary files differ\n");
  return parsePatch(known)
    .filter((file) => file.newFileName !== undefined)
    .map(change);
}

/** How one text differs from another. One that is unset is a file that is not there. */
export function compare(path: string, before: string | null, after: string | null): FileChange {
  const name = (text: string | null) => (text === null ? NO_FILE : path);
  return change(structuredPatch(name(before), name(after), before ?? "", after ?? ""));
}

function change(file: StructuredPatch): FileChange {
  const name = (file.newFileName === NO_FILE ? file.oldFileName : file.newFileName) ?? "";
  const lines = file.hunks.flatMap((hunk): Line[] => {
    let [before, after] = [hunk.oldStart, hunk.newStart];
    // Carriage returns are shown only where some lines lack them, as when a change is in nothing else.
    const isCrlf = hunk.lines.every(
      (line, at) => line.endsWith("\r") || line[0] === "\\" || hunk.lines[at + 1]?.[0] === "\\",
    );
    const own = hunk.lines.map((line): Line => {
      const text = isCrlf ? line.slice(1).replace(/\r$/, "") : line.slice(1);
      if (line[0] === "+") return { kind: "added", text, after: after++ };
      if (line[0] === "-") return { kind: "removed", text, before: before++ };
      if (line[0] === "\\") return { kind: "unended", text: "" };
      return { kind: "same", text, before: before++, after: after++ };
    });
    markEdits(own);
    return hunk.oldStart > 1 ? [{ kind: "gap", text: "" }, ...own] : own;
  });
  const isNew = file.isCreate || file.oldFileName === NO_FILE;
  const isGone = file.isDelete || file.newFileName === NO_FILE;
  return {
    path: file.isGit ? name.slice("a/".length) : name,
    status: isNew ? "added" : isGone ? "removed" : "changed",
    binary: file.isBinary ?? false,
    modes: file.oldMode && file.newMode ? [file.oldMode, file.newMode] : undefined,
    lines,
    added: lines.filter((line) => line.kind === "added").length,
    removed: lines.filter((line) => line.kind === "removed").length,
  };
}

/** Pairs each run of removed lines with the added ones that follow it. */
function markEdits(lines: Line[]): void {
  let removed: Line[] = [];
  let paired = 0;
  for (const line of lines) {
    if (line.kind === "added") {
      const counterpart = removed[paired++];
      if (counterpart) markEdit(counterpart, line);
    } else if (line.kind !== "unended") {
      if (paired > 0 || line.kind === "same") [removed, paired] = [[], 0];
      if (line.kind === "removed") removed.push(line);
    }
  }
}

function markEdit(removed: Line, added: Line): void {
  const [a, b] = [removed.text, added.text];
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (end < shorter - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const splitsWord = (text: string, at: number) =>
    WORD.test(text.charAt(at - 1)) && WORD.test(text.charAt(at));
  while (splitsWord(a, start) || splitsWord(b, start)) start--;
  while (splitsWord(a, a.length - end) || splitsWord(b, b.length - end)) end--;
  // Lines that have little in common are not an edit of one another.
  const shared = (a.slice(0, start) + a.slice(a.length - end)).trim().length;
  if (shared * 3 < Math.min(a.trim().length, b.trim().length) || shared === 0) return;
  removed.edit = [start, a.length - end];
  added.edit = [start, b.length - end];
}
