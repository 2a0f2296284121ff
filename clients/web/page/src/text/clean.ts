const ESCAPES =
  // eslint-disable-next-line no-control-regex
  /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|[()][0-9A-Z]|[=>])/g;
// Fillers and variation selectors too, in which code can be hidden, but not the one that colours an emoji.
const UNSEEN =
  /(?![\n\t]|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** A command's output as a terminal would leave it: without colours, and with the last of each redrawn line. */
export function printed(output: string): string {
  const lines = output.replace(ESCAPES, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}

/** Text that the user is to judge. Whatever takes no room, or reorders its neighbours, is spelled out. */
export function exact(text: string): string {
  return text.replace(UNSEEN, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`);
}
