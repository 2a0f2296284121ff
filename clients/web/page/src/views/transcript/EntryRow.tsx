import {
  Bot,
  FileDiff,
  Info,
  Lightbulb,
  RotateCw,
  ShieldCheck,
  Shrink,
  Terminal,
  TriangleAlert,
  Undo2,
} from "lucide-react";
import { Link } from "wouter";
import type { Event, UserMessage } from "../../api/schema";
import { sessionPath } from "../../shell/address";
import { printed } from "../../text/clean";
import { count, duration } from "../../text/units";
import { Button, Code, CopyButton, Markdown, Note } from "../../ui";
import { Trial, triedBy } from "../packages/Trial";
import { CallRow } from "./CallRow";
import { Disclosure } from "./Disclosure";
import { type Entry, keyOf, type TurnEnd } from "./entries";
import { noteOf, type Remark } from "./notes";
import { Pictures } from "./Pictures";
import { t } from "./strings";
import { CheckBadge, TaskBatch } from "./TaskBatch";

const firstLine = (text: string) => text.trimStart().slice(0, 200).split("\n")[0];

function Message({ message: { text, images, author, purpose } }: { message: UserMessage }) {
  if (purpose === "shell") {
    return (
      <Disclosure open code icon={Terminal} label={t.shell} detail={/^\$ (.*)/m.exec(text)?.[1]}>
        {() => <Code wrap text={printed(text).trimEnd()} className="max-h-80" />}
      </Disclosure>
    );
  }
  if (author === "stell" || author === "agent") {
    return (
      <Disclosure open={author === "agent"} icon={Bot} label={t.from[author]} detail={firstLine(text)}>
        {() => <p className="rounded-lg bg-sunken px-3 py-2 whitespace-pre-wrap wrap-anywhere">{text}</p>}
      </Disclosure>
    );
  }
  return (
    <div className="mt-5 mb-4 ml-auto flex max-w-[85%] flex-col items-end gap-2">
      <Pictures images={images} />
      {text && (
        <p className="rounded-2xl bg-hover px-3.5 py-2 text-base whitespace-pre-wrap wrap-anywhere">{text}</p>
      )}
    </div>
  );
}

function RemarkLine({ text, warns, href }: Remark) {
  const Icon = warns ? TriangleAlert : Info;
  return (
    <p className={`flex gap-2 py-1 whitespace-pre-wrap wrap-anywhere ${warns ? "text-warn" : "text-muted"}`}>
      <Icon className="mt-0.75 size-3.5" />
      <span>
        {text}{" "}
        {href && (
          <Link href={href} className="link">
            {t.open}
          </Link>
        )}
      </span>
    </p>
  );
}

function EventRow({ event }: { event: Event }) {
  const { type, data } = event;
  if (type === "user.message") return <Message message={data} />;
  if (type === "verify.completed") {
    const server = triedBy(data.command);
    if (server) return <Trial name={server} check={data} />;
    return (
      <Disclosure
        code
        icon={ShieldCheck}
        label={t.check}
        detail={data.command}
        marks={<CheckBadge verdict={data.verdict} />}
      >
        {() => (
          <Code wrap text={printed(`$ ${data.command}\n${data.output}`).trimEnd()} className="max-h-80" />
        )}
      </Disclosure>
    );
  }
  if (type === "session.compacted") {
    if (!data.summary) return <RemarkLine text={t.nothingToCompact} />;
    return (
      <Disclosure icon={Shrink} label={t.compacted(count(data.tokens_before), count(data.tokens_after))}>
        {() => <Markdown text={data.summary} className="rounded-lg bg-sunken px-3 py-2" />}
      </Disclosure>
    );
  }
  const note = noteOf(event);
  return note && <RemarkLine {...note} />;
}

function End({
  end: { session, turn, ms, changed, failure },
  onRetry,
}: {
  end: TurnEnd;
  onRetry?: () => void;
}) {
  const isCancelled = failure?.cause === "cancelled";
  return (
    <div className="mt-2 flex flex-col gap-2">
      {failure && !isCancelled && (
        <Note tone={failure.cause === "limit" ? "warn" : "bad"}>
          {`${failure.message}\n${failure.hint}`.trim()}
        </Note>
      )}
      <div className="flex min-h-7 items-center gap-3 text-xs text-muted">
        <span>{isCancelled ? t.cancelled : t.took(duration(ms))}</span>
        <span className="flex-1 border-t" />
        {changed && (
          <Link
            href={sessionPath(session, "changes", { turn })}
            className="flex items-center gap-1 py-1 font-medium text-accent"
          >
            <FileDiff className="size-3.5" />
            {t.changes}
          </Link>
        )}
        {failure && onRetry && (
          <Button small icon={RotateCw} onClick={onRetry}>
            {t.retry}
          </Button>
        )}
      </div>
    </div>
  );
}

export function Reasoning({ text, open }: { text: string; open?: boolean }) {
  return (
    <Disclosure icon={Lightbulb} label={t.reasoning} open={open}>
      {() => <Markdown text={text} className="border-l-2 pl-3 text-muted" />}
    </Disclosure>
  );
}

export function Reply({ text }: { text: string }) {
  return (
    <div className="group/reply relative my-2">
      <Markdown text={text} className="text-base" />
      <CopyButton
        text={text}
        className="absolute -right-8 bottom-0 opacity-0 group-hover/reply:opacity-100 focus-visible:opacity-100 max-md:hidden"
      />
    </div>
  );
}

export function EntryRow({
  entry,
  live = false,
  onRetry,
}: {
  entry: Entry;
  live?: boolean;
  onRetry?: () => void;
}) {
  switch (entry.kind) {
    case "reply":
      return <Reply text={entry.text} />;
    case "reasoning":
      return <Reasoning text={entry.text} />;
    case "call":
      return <CallRow call={entry} live={live} />;
    case "tasks":
      return <TaskBatch batch={entry} />;
    case "end":
      return <End end={entry} onRetry={onRetry} />;
    case "event":
      return <EventRow event={entry.event} />;
    case "undone":
      return (
        <Disclosure icon={Undo2} label={t.takenBack(entry.entries.length)}>
          {() => (
            <div className="rounded-lg border border-dashed border-edge px-4 pb-2">
              {entry.entries.map((undone) => (
                <EntryRow key={keyOf(undone)} entry={undone} />
              ))}
            </div>
          )}
        </Disclosure>
      );
  }
}
