import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./Markdown";

const html = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

test("only web and mail addresses become links", () => {
  expect(html("[a](https://example.com/)")).toContain('href="https://example.com/"');
  for (const address of ["javascript:alert(1)", "data:text/html,x", "/api/sessions", "//example.com"]) {
    expect(html(`[a](${address})`)).not.toContain("href=");
  }
});

test("HTML stays text, and a picture is not fetched", () => {
  const shown = html("<script>a</script>\n\nVec<T> ![b](https://example.com/b.png)");
  expect(shown).toContain("&lt;script&gt;a&lt;/script&gt;");
  expect(shown).toContain("Vec&lt;T&gt;");
  expect(shown).not.toMatch(/<img|src=/);
});

test("entities are read in prose, and not in code", () => {
  expect(html("&lt; `&lt;`")).toMatch(/<p>&lt; <code[^>]*>&amp;lt;</);
});

test("text that is nested without end is still shown", () => {
  for (const opening of [">", "- ", "*a ", "["]) expect(html(`${opening.repeat(3000)}end`)).toContain("end");
});
