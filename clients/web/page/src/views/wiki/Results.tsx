import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import type { WikiPage, WikiSection } from "../../api/schema";
import { Empty, Loaded } from "../../ui";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { excerpt } from "./excerpt";
import { wikiPath } from "./links";
import { Marks } from "./PageList";
import { t } from "./strings";

const TYPING_MS = 150;
const MOST = 30;

const marked = (piece: string, at: number) =>
  at % 2 ? (
    <mark key={at} className="bg-transparent font-semibold text-ink">
      {piece}
    </mark>
  ) : (
    piece
  );

export function Results({ words, pages }: { words: string; pages: readonly WikiPage[] }) {
  const { directory } = useProject();
  const query = { directory, query: words, limit: MOST };
  const found = useQuery({
    queryKey: ["wiki", "search", query],
    queryFn: async ({ signal }) => {
      await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
      return call(api.GET("/api/wiki/search", { params: { query }, signal }));
    },
    placeholderData: keepPreviousData,
  });
  const row = ({ page, heading, anchor, line, text }: WikiSection) => {
    const listed = pages.find(({ name }) => name === page);
    const title = listed?.title || page;
    const head = (
      <>
        <Link className="link font-medium" href={wikiPath(directory, page, anchor)}>
          {heading && heading !== title ? `${title} › ${heading}` : title}
        </Link>
        {listed && <Marks page={listed} />}
      </>
    );
    return (
      <Row key={`${page} ${line}`} head={head}>
        <p className="line-clamp-3 text-muted wrap-anywhere">{excerpt(text, words).map(marked)}</p>
      </Row>
    );
  };
  return (
    <Loaded query={found}>
      {({ sections }) => (
        <section aria-label={t.results}>
          <p role="status" className="sr-only">
            {t.found(sections.length)}
          </p>
          {sections.length > 0 ? (
            <Rows>{sections.map(row)}</Rows>
          ) : (
            <Empty icon={SearchX} title={t.nothing} />
          )}
        </section>
      )}
    </Loaded>
  );
}
