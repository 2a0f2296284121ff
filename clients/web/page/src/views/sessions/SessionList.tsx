import { MessagesSquare, Search } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { sessionPath, useParam } from "../../shell/address";
import { useNow } from "../../shell/clock";
import { ago, basename, cost, count, moment } from "../../text/units";
import { Button, Empty, ErrorNote, Loading, StateBadge, StateIcon, Tabs } from "../../ui";
import { type Family, titleOf } from "./families";
import { useSearch } from "./search";
import { SessionMenu } from "./SessionMenu";
import { t } from "./strings";

const STEP = 30;
const FILTERS = ["all", "waiting", "running", "failed"] as const;

/** A family's folder, model and spending, in one line. */
export function factsOf({ head, subagents, tokens, cost: spent }: Family): string {
  const facts = [
    basename(head.checkout || head.workspace),
    head.model,
    subagents && t.agents(subagents),
    tokens && t.tokens(count(tokens)),
    spent && t.cost(cost(spent)),
  ];
  return facts.filter(Boolean).join(" · ");
}

function Row({ family, now }: { family: Family; now: number }) {
  const { head, state } = family;
  const { updated = "" } = head;
  return (
    <li className="flex items-center pr-2 hover:bg-sunken">
      <Link href={sessionPath(head.id)} className="flex min-w-0 flex-1 items-center gap-3 py-2.5 pr-2 pl-3.5">
        <StateIcon state={state} />
        <span className="min-w-0 flex-1">
          <span className="block truncate font-medium">{titleOf(head)}</span>
          <span className="block truncate text-xs text-muted">{factsOf(family)}</span>
        </span>
        {state === "waiting" && (
          <span className="flex max-sm:hidden">
            <StateBadge state={state} />
          </span>
        )}
        <time dateTime={updated} title={moment(updated)} className="shrink-0 text-xs text-muted">
          {ago(updated, now)}
        </time>
      </Link>
      <SessionMenu session={head} />
    </li>
  );
}

export function SessionList() {
  const [words, setWords] = useState("");
  const [wanted, setFilter] = useParam("show");
  const [limit, setLimit] = useState(STEP);
  const { found, error } = useSearch(words);
  const now = useNow(30_000);
  if (!found) return <Loading />;
  if (found.length === 0 && !words)
    return (
      <Empty icon={MessagesSquare} title={t.none}>
        {t.noneAbout}
      </Empty>
    );
  const filter = FILTERS.find((id) => id === wanted) ?? "all";
  const within = (id: typeof filter) => found.filter(({ state }) => id === "all" || state === id);
  const tabs = FILTERS.map((id) => ({
    id,
    label: (
      <>
        {t.filters[id]}
        <span className="font-normal text-muted tabular-nums">{within(id).length}</span>
      </>
    ),
  }));
  const shown = within(filter);
  return (
    <section aria-label={t.title} className="flex flex-col gap-3">
      <div className="flex flex-wrap justify-between gap-2">
        <Tabs
          label={t.filter}
          tabs={tabs}
          value={filter}
          onChange={(id) => setFilter(id === "all" ? "" : id)}
        />
        <div className="relative max-sm:w-full">
          <Search className="absolute top-2.25 left-2.5 size-3.5 text-muted" />
          <input
            type="search"
            aria-label={t.search}
            placeholder={t.search}
            value={words}
            onChange={(event) => setWords(event.target.value)}
            className="field h-8 w-full pl-8 sm:w-56"
          />
        </div>
      </div>
      {error && <ErrorNote error={error} />}
      {shown.length === 0 ? (
        <Empty icon={Search} title={t.noMatch} />
      ) : (
        <ul className="card divide-y overflow-hidden">
          {shown.slice(0, limit).map((family) => (
            <Row key={family.head.id} family={family} now={now} />
          ))}
        </ul>
      )}
      {shown.length > limit && (
        <Button className="self-center" onClick={() => setLimit(limit + STEP)}>
          {t.more}
        </Button>
      )}
    </section>
  );
}
