import { expect, test } from "vitest";
import type { Difference } from "../../api/schema";
import { contrast } from "./contrast";

const at = (subject: string, actual: string | null): Difference => ({
  kind: "file",
  agent: "main",
  subject,
  expected: "recorded",
  actual,
  session: "",
  seq: 0,
});

test("two runs are compared through what each makes of the recording", () => {
  const found = contrast(
    [at("same", "x"), at("moved", "1"), at("mended", null)],
    [at("same", "x"), at("moved", "2"), at("broken", "y")],
  );
  expect(found.map(({ subject, change, expected, actual }) => [subject, change, expected, actual])).toEqual([
    ["moved", "changed", "1", "2"],
    ["broken", "new", "recorded", "y"],
    ["mended", "gone", null, "recorded"],
  ]);
});
