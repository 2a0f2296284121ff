import { expect, test } from "vitest";
import { compare, readPatch } from "./patch";

const edited = (before: string, after: string) =>
  compare("f", `${before}\n`, `${after}\n`).lines.map(({ text, edit }) => edit && text.slice(...edit));

test("lines are numbered on each side, and text that looks like a header stays a line", () => {
  const [file, ...rest] = readPatch(
    "diff --git a/a/q.sql b/a/q.sql\n--- a/a/q.sql\n+++ b/a/q.sql\n@@ -7,2 +9,3 @@\n kept\n--- a comment\n+++ b\n+end\n\\ No newline at end of file\n",
  );
  expect(rest).toEqual([]);
  expect(file).toMatchObject({ path: "a/q.sql", status: "changed", added: 2, removed: 1 });
  expect(file?.lines.map(({ kind, before, after, text }) => [kind, before, after, text])).toEqual([
    ["gap", undefined, undefined, ""],
    ["same", 7, 9, "kept"],
    ["removed", 8, undefined, "-- a comment"],
    ["added", undefined, 10, "++ b"],
    ["added", undefined, 11, "end"],
    ["unended", undefined, undefined, ""],
  ]);
});

test("binary, empty, deleted and executable files and quoted names are told apart", () => {
  const files = readPatch(
    [
      "diff --git a/logo.png b/logo.png\nnew file mode 100644\nGIT binary patch\nliteral 3\nKc$@<O00001\n\nliteral 0\nHc$@<O00001\n",
      'diff --git "a/\\344\\270\\255 x" "b/\\344\\270\\255 x"\nnew file mode 100644',
      "diff --git a/run b/run\nold mode 100644\nnew mode 100755",
      "diff --git a/old b/old\ndeleted file mode 100644\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-GIT binary patch\n",
    ].join("\n"),
  );
  expect(files.map(({ path, status, binary, modes }) => [path, status, binary, modes])).toEqual([
    ["logo.png", "added", true, undefined],
    ["中 x", "added", false, undefined],
    ["run", "changed", false, ["100644", "100755"]],
    ["old", "removed", false, undefined],
  ]);
  expect(readPatch("")).toEqual([]);
});

test("an edit is marked in whole words and whole characters, and a rewrite is not marked", () => {
  expect(edited("let total = 1;", "let totals = 1;")).toEqual(["total", "totals"]);
  expect(edited("mood: 😀 today", "mood: 😁 today")).toEqual(["😀", "😁"]);
  expect(edited("价格以分为单位", "价格以元为单位")).toEqual(["分", "元"]);
  expect(edited("f(a)", "f(a, a)")).toEqual(["", ", a"]);
  expect(edited("    return sum(items)", "    cents = count * 2")).toEqual([undefined, undefined]);
});

test("carriage returns are hidden, unless they are what has changed", () => {
  const texts = (before: string, after: string) => compare("f", before, after).lines.map(({ text }) => text);
  expect(texts("a\r\nb\r\n", "a\r\nc")).toEqual(["a", "b", "c", ""]);
  expect(texts("a\r\n", "a\n")).toEqual(["a\r", "a"]);
});
