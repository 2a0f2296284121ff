import { expect, test } from "vitest";
import { targetOf } from "./links";

const citation = { link: "../../src/a b.rs#L3", path: "src/a b.rs", first_line: 3, last_line: 3, text: "" };
const around = {
  path: "docs/wiki/parts/cart.md",
  pages: ["parts/cart", "概览"].map((name) => ({ name, path: `docs/wiki/${name}.md` })),
  citations: [citation],
};

test("a link leads to a page, a section or cited lines, however it is escaped", () => {
  expect(targetOf("../%E6%A6%82%E8%A7%88.md#a", around)).toEqual({ page: "概览", section: "a" });
  expect(targetOf("./cart.md", around)).toEqual({ page: "parts/cart", section: "" });
  expect(targetOf("#100%", around)).toEqual({ page: "parts/cart", section: "100%" });
  expect(targetOf("../../src/a%20b.rs#L3", around)).toEqual({ citation });
});

test("any other link leads nowhere in the wiki", () => {
  for (const link of ["gone.md", "//docs/wiki/概览.md", "https://example.com/cart.md", "/api/sessions"])
    expect(targetOf(link, around)).toBeUndefined();
});
