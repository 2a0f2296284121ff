// What a search shows of a section.
import { Lexer, type MarkedToken, type Token } from "marked";

/** How much comes before the first match, at most. */
const LEAD = 60;

function prose(tokens: Token[], between = ""): string {
  return (tokens as MarkedToken[]).map(proseOf).filter(Boolean).join(between);
}

function proseOf(token: MarkedToken): string {
  switch (token.type) {
    case "html":
      return token.text.replace(/<!--.*?-->/gs, "");
    case "code":
      return /^mermaid\b/i.test(token.lang ?? "") ? "" : token.text;
    case "list":
      return prose(token.items, " · ");
    case "table":
      return [token.header, ...token.rows]
        .map((row) => row.map(({ tokens }) => prose(tokens)).join(", "))
        .join(" · ");
    case "list_item":
    case "blockquote":
      return prose(token.tokens, " ");
    default:
      return "tokens" in token && token.tokens ? prose(token.tokens) : "text" in token ? token.text : "";
  }
}

/** Markdown as one line, from shortly before the first of `words`. The pieces at odd places are those words. */
export function excerpt(markdown: string, words: string): string[] {
  const text = prose(Lexer.lex(markdown), " ").replace(/\s+/g, " ");
  const wanted = words.match(/[\p{L}\p{N}]+/gu);
  if (!wanted) return [text];
  const [lead = "", ...rest] = text.split(new RegExp(`(${wanted.join("|")})`, "iu"));
  const isFar = rest.length > 0 && lead.length > LEAD;
  return [isFar ? `…${lead.slice(-LEAD).replace(/^\S{0,20} /, "")}` : lead, ...rest];
}
