import { expect, test } from "vitest";
import { excerpt } from "./excerpt";

test("an excerpt has the words of a section without its marks", () => {
  const text =
    "[`a * b`](../x.py#L1) is\n**so**.<!-- no -->\n\n```mermaid\ngraph TD\n```\n\n- one\n- two\n\n| A | B |\n|---|---|\n| 1 | 2 |";
  expect(excerpt(text, "missing")).toEqual(["a * b is so. one · two A, B · 1, 2"]);
});

test("an excerpt starts shortly before the first match, and sets each apart", () => {
  const [lead, ...rest] = excerpt(`${"word ".repeat(99)}Totals of 购物车`, "total( 购物车");
  expect(lead).toBe(`…${"word ".repeat(11)}`);
  expect(rest).toEqual(["Total", "s of ", "购物车", ""]);
});
