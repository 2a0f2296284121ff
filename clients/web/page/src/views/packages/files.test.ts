import { expect, test } from "vitest";
import { linesOf, opened } from "./files";

test("a line that hides something is told from one that only looks so, and none is cut", () => {
  const long = `${" ".repeat(5000)}run()`;
  expect(linesOf(`\ufeffa\r\n# \u202e\r\n# \\u{202e}\n# b\rrun()\n${long}\n`)).toEqual([
    { text: "a", hides: false },
    { text: "# \\u{202e}", hides: true },
    { text: "# \\u{202e}", hides: false },
    { text: "# b\\u{d}run()", hides: true },
    { text: long, hides: false },
  ]);
});

test("a large file does not keep the code after it shut", () => {
  const files = [100, 900_000, 100_000, 100_000, 100].map((size) => ({ size, binary: false }));
  expect(opened(files)).toEqual([true, false, true, false, true]);
});
