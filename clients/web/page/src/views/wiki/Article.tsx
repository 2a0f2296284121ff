import { useQuery } from "@tanstack/react-query";
import Slugger from "github-slugger";
import { BookDashed } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { Link } from "wouter";
import { api, call, Problem } from "../../api/client";
import type { ReadWikiPageResponse, WikiPage } from "../../api/schema";
import { useParam } from "../../shell/address";
import { Empty, Loaded, Markdown, Note } from "../../ui";
import type { Dialect } from "../../ui/Markdown";
import { useProject } from "../parts/Project";
import { Citation } from "./Citation";
import { Diagram } from "./Diagram";
import { type Surroundings, targetOf, wikiPath } from "./links";
import { Marks } from "./PageList";
import { t } from "./strings";

const HEADINGS = ["text-xl tracking-tight", "pt-4 text-[1.15em]", "pt-2"];
const COMMENTS = /<!--.*?-->/gs;

function dialectOf(around: Surroundings, directory?: string): Dialect {
  return (token, inner) => {
    switch (token.type) {
      case "heading":
        return (
          <p
            role="heading"
            aria-level={Math.min(token.depth + 1, 6)}
            tabIndex={-1}
            className={`scroll-mt-4 font-semibold outline-none ${HEADINGS[token.depth - 1] ?? ""}`}
          >
            {inner(token.tokens)}
          </p>
        );
      case "code":
        return /^mermaid\b/i.test(token.lang ?? "") ? <Diagram source={token.text} /> : undefined;
      case "html":
        return token.text.replace(COMMENTS, "").trim() ? undefined : null;
      case "link": {
        const target = targetOf(token.href, around);
        if (!target) return;
        if ("citation" in target) return <Citation {...target}>{inner(token.tokens)}</Citation>;
        return (
          <Link className="link" href={wikiPath(directory, target.page, target.section)}>
            {inner(token.tokens)}
          </Link>
        );
      }
    }
  };
}

function Troubles({ page: { state, changes, faults } }: { page: WikiPage }) {
  const lines = faults.map(({ line, message }) => t.fault(line, message));
  return (
    <>
      {state === "stale" && <Note>{[t.stateAbout.stale, ...changes].join("\n")}</Note>}
      {state === "dropped" && <Note tone="neutral">{t.stateAbout.dropped}</Note>}
      {lines.length > 0 && <Note>{lines.join("\n")}</Note>}
    </>
  );
}

/** Scrolls to the heading that GitHub would call `section`, or else to the top. */
function show(article: HTMLElement, section: string): (() => void) | undefined {
  const slugger = new Slugger();
  const headings = [...article.querySelectorAll<HTMLElement>("[role=heading]")];
  const heading = section && headings.find(({ textContent }) => slugger.slug(textContent) === section);
  if (!heading) return void article.firstElementChild?.scrollIntoView({ block: "nearest" });
  heading.focus({ preventScroll: true });
  // Each diagram that is drawn pushes it down.
  const observer = new ResizeObserver(() => {
    heading.scrollIntoView();
    if (!article.querySelector("[aria-busy]")) observer.disconnect();
  });
  observer.observe(article);
  return () => observer.disconnect();
}

function Text({ page, text, citations, pages }: ReadWikiPageResponse & Pick<Surroundings, "pages">) {
  const { directory } = useProject();
  const [section] = useParam("section");
  const article = useRef<HTMLElement>(null);
  const path = page?.path ?? "";
  const dialect = useMemo(
    () => dialectOf({ path, pages, citations }, directory),
    [path, pages, citations, directory],
  );
  useEffect(() => (article.current ? show(article.current, section) : undefined), [section]);
  return (
    <article ref={article} className="flex flex-col gap-3">
      <div className="flex scroll-mt-48 flex-wrap items-center gap-2">
        <span className="font-mono text-xs text-muted wrap-anywhere">{path}</span>
        {page && <Marks page={page} />}
      </div>
      {page && <Troubles page={page} />}
      <Markdown text={text} dialect={dialect} className="text-base" />
    </article>
  );
}

export function Article({ name, pages }: { name: string } & Pick<Surroundings, "pages">) {
  const query = { ...useProject(), name };
  const read = useQuery({
    queryKey: ["wiki", "page", query],
    queryFn: () => call(api.GET("/api/wiki/page", { params: { query } })),
  });
  // The index is listed unseen, and a build writes it last.
  if (read.error instanceof Problem && read.error.status === 404)
    return <Empty icon={BookDashed} title={t.state.missing} />;
  return <Loaded query={read}>{(data) => <Text key={name} {...data} pages={pages} />}</Loaded>;
}
