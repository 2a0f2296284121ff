import type { ReviewedFile } from "../../api/schema";
import { exact } from "../../text/clean";

/** How much code is drawn before the user asks for more. */
const OPEN_BYTES = 128 * 1024;

export interface CodeLine {
  text: string;
  /** Something in it had to be spelled out, where another line may only look so. */
  hides: boolean;
}

/** Every line, however long. A byte order mark and CRLF are how editors save, and hide nothing. */
export function linesOf(text: string): CodeLine[] {
  const lines = text.replace(/^\ufeff|\r?\n$/g, "").split(/\r?\n/);
  return lines.map((line) => {
    const text = exact(line);
    return { text, hides: text !== line };
  });
}

/** Whether each file starts open. A large one does not keep those after it shut. */
export function opened(files: readonly Pick<ReviewedFile, "size" | "binary">[]): boolean[] {
  let left = OPEN_BYTES;
  return files.map(({ size, binary }) => {
    const cost = binary ? 0 : size;
    if (cost > left) return false;
    left -= cost;
    return true;
  });
}
