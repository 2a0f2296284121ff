import { Image, Square, SquareCheck } from "lucide-react";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { Fragment, memo, type ReactNode } from "react";
import { Code } from "./Code";
import { t } from "./strings";

/** Longer text is shown as it is, because the parser's time can grow faster than its input. */
const LONGEST = 100_000;
const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#39": "'",
  nbsp: "\u00a0",
};

const decoded = (text: string) =>
  text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (all, name: string) => ENTITIES[name] ?? all);

/** Draws the tokens that a kind of document has its own way with, and gives `undefined` for the others. */
export type Dialect = (token: MarkedToken, inner: (tokens: Token[]) => ReactNode) => ReactNode;

const all = (tokens: Token[], dialect?: Dialect): ReactNode =>
  tokens.map((token, index) => <Fragment key={index}>{one(token as MarkedToken, dialect)}</Fragment>);

function link(href: string, children: ReactNode): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, dialect?: Dialect): ReactNode {
  const cells = (Cell: "th" | "td", row: Tokens.TableCell[]) =>
    row.map((cell, index) => (
      <Cell key={index} style={{ textAlign: cell.align ?? undefined }}>
        {all(cell.tokens, dialect)}
      </Cell>
    ));
  return (
    <div tabIndex={0} className="overflow-x-auto rounded-lg border text-sm wrap-normal">
      <table className="table-plain">
        <thead className="bg-sunken">
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function list({ ordered, start, items }: Tokens.List, dialect?: Dialect): ReactNode {
  const children = items.map((item, index) => (
    <li key={index} className={`*:[p+*]:mt-2 ${item.task ? "-ml-5 list-none" : ""}`}>
      {all(item.tokens, dialect)}
    </li>
  ));
  const look = "space-y-1 pl-6 marker:text-muted";
  return ordered ? (
    <ol start={start || 1} className={`list-decimal ${look}`}>
      {children}
    </ol>
  ) : (
    <ul className={`list-disc ${look}`}>{children}</ul>
  );
}

function one(token: MarkedToken, dialect?: Dialect): ReactNode {
  const own = dialect?.(token, (tokens) => all(tokens, dialect));
  if (own !== undefined) return own;
  switch (token.type) {
    case "paragraph":
      return <p>{all(token.tokens, dialect)}</p>;
    case "heading":
      return (
        <p
          role="heading"
          aria-level={2}
          className={`pt-1 font-semibold ${token.depth < 3 ? "text-[1.1em]" : ""}`}
        >
          {all(token.tokens, dialect)}
        </p>
      );
    case "code":
      return <Code text={token.text} language={token.lang?.split(/[\s,]/)[0]} />;
    case "blockquote":
      return (
        <blockquote className="space-y-2 border-l-2 border-edge pl-3 text-muted">
          {all(token.tokens, dialect)}
        </blockquote>
      );
    case "list":
      return list(token, dialect);
    case "checkbox": {
      const Box = token.checked ? SquareCheck : Square;
      return (
        <Box
          role="img"
          aria-label={token.checked ? t.done : t.open}
          className="mr-1.5 inline align-[-0.2em] text-muted"
        />
      );
    }
    case "table":
      return table(token, dialect);
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong className="font-semibold">{all(token.tokens, dialect)}</strong>;
    case "em":
      return <em>{all(token.tokens, dialect)}</em>;
    case "del":
      return <del>{all(token.tokens, dialect)}</del>;
    case "codespan":
      return <code className="rounded bg-hover px-1 py-px text-[0.86em]">{token.text}</code>;
    case "link":
      return link(token.href, all(token.tokens, dialect));
    // Fetching a picture would tell its host whatever the model has put into the address.
    case "image":
      return link(
        token.href,
        <>
          <Image className="mr-1 inline align-[-0.2em]" />
          {token.text || t.image}
        </>,
      );
    case "text":
      return token.tokens ? all(token.tokens, dialect) : decoded(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p className="whitespace-pre-wrap">{token.text.trimEnd()}</p> : token.text;
    default:
      return null;
  }
}

function rendered(text: string, dialect?: Dialect): ReactNode {
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  try {
    // A message's lines end where they should, and a document's are wrapped.
    const lexer = new Lexer({ gfm: true, breaks: !dialect });
    return text.length > LONGEST ? plain : all(lexer.lex(text), dialect);
  } catch {
    // It is nested too deeply for the stack.
    return plain;
  }
}

/** Markdown as elements. HTML in it stays text, and nothing in it is fetched. */
export const Markdown = memo(function Markdown({
  text,
  dialect,
  className = "",
}: {
  text: string;
  dialect?: Dialect;
  className?: string;
}) {
  return <div className={`min-w-0 space-y-2.5 wrap-anywhere ${className}`}>{rendered(text, dialect)}</div>;
});
