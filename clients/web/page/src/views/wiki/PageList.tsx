import { Link } from "wouter";
import type { WikiPage, WikiPageState } from "../../api/schema";
import { Badge, type Tone } from "../../ui";
import { useProject } from "../parts/Project";
import { rove } from "../parts/roving";
import { INDEX, isWritten, wikiPath } from "./links";
import { t } from "./strings";

const ROW = "flex min-h-7.5 flex-wrap items-center gap-x-1.5 rounded-md px-2 py-1 wrap-anywhere";
const TONES = {
  stale: "warn",
  missing: "neutral",
  deleted: "neutral",
  dropped: "neutral",
  manual: "neutral",
} satisfies Partial<Record<WikiPageState, Tone>>;

/** A page that is as stell wrote it, and still true, has none. */
export function Marks({ page: { name, state, edited, faults } }: { page: WikiPage }) {
  return (
    <>
      {state !== "current" && state !== "unspecified" && name !== INDEX && (
        <Badge tone={TONES[state]} title={t.stateAbout[state]}>
          {t.state[state]}
        </Badge>
      )}
      {edited && (
        <Badge tone="accent" title={t.editedAbout}>
          {t.edited}
        </Badge>
      )}
      {faults.length > 0 && <Badge tone="bad">{t.faults(faults.length)}</Badge>}
    </>
  );
}

export function PageList({ pages, open }: { pages: readonly WikiPage[]; open?: string }) {
  const { directory } = useProject();
  const row = (page: WikiPage) => {
    const line = (
      <>
        <span className="mr-auto">{page.title || page.name}</span>
        <Marks page={page} />
      </>
    );
    return isWritten(page) ? (
      <Link
        data-rove
        href={wikiPath(directory, page.name)}
        title={page.about}
        aria-current={page.name === open ? "page" : undefined}
        className={`${ROW} hover:bg-hover aria-[current=page]:bg-hover aria-[current=page]:font-medium`}
      >
        {line}
      </Link>
    ) : (
      <div className={`${ROW} text-muted`}>{line}</div>
    );
  };
  return (
    <nav aria-label={t.pages} onKeyDown={rove} className="min-h-0 overflow-y-auto max-lg:max-h-44">
      <ul className="flex flex-col gap-px">
        {pages.map((page) => (
          <li key={page.name}>{row(page)}</li>
        ))}
      </ul>
    </nav>
  );
}
