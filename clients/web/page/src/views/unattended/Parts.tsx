// What the lists of schedules and of goals share.
import { ChevronRight, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Outlook, TriggeredRun } from "../../api/schema";
import { TOPIC } from "../../api/unattended";
import { sessionPath } from "../../shell/address";
import { useNow } from "../../shell/clock";
import { exact, printed } from "../../text/clean";
import { ago, moment, until } from "../../text/units";
import { IconButton, Note, StateBadge } from "../../ui";
import { Ask } from "../parts/Act";
import { Topic } from "../parts/Details";
import { t } from "./strings";

const TITLE_LENGTH = 200;

interface EntryProps {
  title: ReactNode;
  /** Short facts, in one line if they fit. */
  facts: ReactNode;
  reason?: string;
  actions: ReactNode;
  children?: ReactNode;
}

/** A row whose title may be a long text. Its buttons are beside that, or on a phone under the facts. */
export function Entry({ title, facts, reason = "", actions, children }: EntryProps) {
  return (
    <li className="flex flex-col gap-2 px-4 py-2.5 wrap-anywhere">
      <div className="flex gap-x-4 gap-y-2 max-lg:flex-col lg:items-start">
        <div className="flex min-w-0 flex-1 flex-col gap-1">
          {title}
          <p className="flex flex-wrap items-center gap-x-3 gap-y-1 text-muted">{facts}</p>
          {/* The supervisor words a reason to follow a colon. */}
          {reason && (
            <p className="line-clamp-6 whitespace-pre-wrap first-letter:uppercase">{printed(reason)}</p>
          )}
        </div>
        <div className="flex flex-wrap items-center gap-1.5 empty:hidden">{actions}</div>
      </div>
      {children}
    </li>
  );
}

/** A row's heading, which opens and closes its details. */
export function Opener({ text, open, onClick }: { text: string; open: boolean; onClick: () => void }) {
  return (
    <h2>
      <button
        type="button"
        aria-expanded={open}
        onClick={onClick}
        className="flex min-h-7 items-center gap-1 text-left font-semibold"
      >
        <span className={open ? "" : "line-clamp-2"}>{text.slice(0, TITLE_LENGTH)}</span>
        <ChevronRight className={`text-muted ${open ? "rotate-90" : ""}`} />
      </button>
    </h2>
  );
}

/** The text of an `Opener`, unless that shows all of it. */
export const beyondTitle = (text: string): string =>
  text.length > TITLE_LENGTH || text.includes("\n") ? text : "";

export function Countdown({ time, words }: { time: string; words: (left: string) => string }) {
  const now = useNow(1000);
  return (
    <time dateTime={time} title={moment(time)} className="text-muted tabular-nums">
      {words(until(time, now))}
    </time>
  );
}

export function Words({ title, text }: { title: string; text: string }) {
  return (
    text && (
      <Topic title={title}>
        <p
          tabIndex={0}
          className="max-h-64 overflow-y-auto rounded-lg bg-sunken px-3 py-2 whitespace-pre-wrap"
        >
          {text}
        </p>
      </Topic>
    )
  );
}

interface RunsProps {
  title: string;
  name: (number: number) => string;
  runs: TriggeredRun[];
}

export function Runs({ title, name, runs }: RunsProps) {
  const now = useNow(30_000);
  return (
    <Topic title={title}>
      {runs.length === 0 && <p className="text-muted">{t.noneYet}</p>}
      <ol className="flex flex-col gap-2">
        {runs.map(({ number, session, state, started, branches, report }) => (
          <li key={number}>
            <div className="flex flex-wrap items-center gap-x-2">
              {session ? (
                <Link className="link py-1" href={sessionPath(session)}>
                  {name(number)}
                </Link>
              ) : (
                name(number)
              )}
              <StateBadge state={state} />
              <time dateTime={started} title={moment(started)} className="text-muted">
                {ago(started, now)}
              </time>
              {session && branches.length > 0 && (
                <Link className="link py-1 font-mono text-xs" href={sessionPath(session, "changes")}>
                  {exact(branches.join(", "))}
                </Link>
              )}
            </div>
            {report && <p className="line-clamp-2 text-muted">{printed(report)}</p>}
          </li>
        ))}
      </ol>
    </Topic>
  );
}

interface RemoveProps {
  title: string;
  run: () => Promise<unknown>;
  children: ReactNode;
}

export function Remove({ title, run, children }: RemoveProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton small icon={Trash2} label={t.remove} onClick={() => setAsking(true)} />
      {asking && (
        <Ask danger title={title} action={t.remove} topic={TOPIC} run={run} onClose={() => setAsking(false)}>
          <p>{children}</p>
        </Ask>
      )}
    </>
  );
}

/** Whether what was just added will go on after a restart. */
export function Prospects({ outlook }: { outlook?: Outlook }) {
  return (
    outlook && (
      <div role="status">
        <Note tone={outlook.restarts && outlook.keeps_key ? "good" : "warn"}>{outlook.notes.join("\n")}</Note>
      </div>
    )
  );
}
