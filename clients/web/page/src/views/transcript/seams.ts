const PIECE = 2000;

/** Cuts Markdown between its blocks, so that a long reply that is still growing is parsed only at its end. */
export function cutAtSeams(text: string): string[] {
  const pieces: string[] = [];
  let [start, fence] = [0, ""];
  for (const { index, 1: marks } of text.matchAll(/^ {0,3}(`{3,}|~{3,})|\n\n(?=\S)/gm)) {
    if (marks) fence = !fence ? marks : marks.startsWith(fence) ? "" : fence;
    else if (!fence && index - start >= PIECE) pieces.push(text.slice(start, (start = index + 2)));
  }
  return [...pieces, text.slice(start)];
}
