import { expect, test } from "vitest";
import { editOf } from "./edits";

const lines = (tool: string, given: object) =>
  editOf(tool, JSON.stringify(given))?.map(({ sign, text }) => sign + text);

test("a replacement keeps the lines that both sides share", () => {
  expect(lines("edit_file", { old_string: "a\r\nb\r\nc\r\n", new_string: "a\nB\nc\n" })).toEqual([
    " a",
    "-b",
    "+B",
    " c",
  ]);
  expect(lines("edit_file", { old_string: "a", new_string: "a\na" })).toEqual([" a", "+a"]);
});

test("a patch's headers are no changes", () => {
  expect(lines("apply_patch", { patch: "--- a/x\n+++ b/x\n-old\n+new\n" })).toEqual([
    " --- a/x",
    " +++ b/x",
    "-old",
    "+new",
  ]);
});

test("arguments that are broken give no preview", () => {
  for (const broken of ['{"content": "a', "null", '{"content": 1}'])
    expect(editOf("write_file", broken)).toBeUndefined();
});
