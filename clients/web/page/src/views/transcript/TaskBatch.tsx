import { Network } from "lucide-react";
import { memo, useState } from "react";
import { Link } from "wouter";
import type { SessionState, TaskCreated, TaskEnded, TaskOutcome, Verdict } from "../../api/schema";
import { useSession } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { Badge, StateIcon } from "../../ui";
import type { Tasks } from "./entries";
import { t } from "./strings";

const FIRST_TASKS = 8;
const STATES: Record<TaskOutcome, SessionState> = {
  unspecified: "completed",
  merged: "completed",
  unchanged: "completed",
  conflict: "failed",
  refused: "failed",
  failed: "failed",
  rejected: "failed",
  cancelled: "cancelled",
  skipped: "cancelled",
  discarded: "cancelled",
  passed_over: "cancelled",
};

export function CheckBadge({ verdict }: { verdict: Verdict }) {
  if (verdict === "unspecified" || verdict === "unknown") return null;
  return (
    <Badge tone={({ pass: "good", fail: "bad", blocked: "warn" } as const)[verdict]}>
      {verdict.toUpperCase()}
    </Badge>
  );
}

const TaskLine = memo(function TaskLine({
  terms,
  child,
  ended,
}: {
  terms: TaskCreated;
  child?: string;
  ended?: TaskEnded;
}) {
  const asks = useSession(ended ? undefined : child)?.state === "waiting";
  const state = ended ? STATES[ended.outcome] : asks ? "waiting" : child ? "running" : "new";
  const look = "flex h-8 items-center gap-2 px-3";
  const line = (
    <>
      <StateIcon state={state} />
      <span className="max-w-[40%] shrink-0 truncate font-medium">{terms.id}</span>
      <span className="flex-1 truncate text-muted">{terms.prompt.slice(0, 200)}</span>
      {ended && <CheckBadge verdict={ended.verdict} />}
      <span className="shrink-0 text-xs text-muted">
        {ended ? t.outcomes[ended.outcome] : asks ? t.asking : child ? t.running : t.notStarted}
      </span>
    </>
  );
  return (
    <li>
      {child ? (
        <Link href={sessionPath(child)} className={`${look} hover:bg-sunken`}>
          {line}
        </Link>
      ) : (
        <div className={look}>{line}</div>
      )}
    </li>
  );
});

export function TaskBatch({ batch: { tasks, session } }: { batch: Tasks }) {
  const [all, showAll] = useState(false);
  const ended = tasks.filter((task) => task.ended).length;
  return (
    <div className="card my-2 overflow-hidden">
      <div className="flex h-9 items-center gap-2 border-b bg-sunken px-3">
        <Network className="size-3.5 text-muted" />
        <span className="font-medium">{t.tasks(tasks.length)}</span>
        <span className="flex-1 text-muted">{ended < tasks.length && t.tasksEnded(ended)}</span>
        <Link href={sessionPath(session, "agents")} className="py-1 text-xs font-medium text-accent">
          {t.graph}
        </Link>
      </div>
      <ul className="py-1">
        {(all ? tasks : tasks.slice(0, FIRST_TASKS)).map((task, index) => (
          <TaskLine key={index} {...task} />
        ))}
      </ul>
      {!all && tasks.length > FIRST_TASKS && (
        <button
          type="button"
          onClick={() => showAll(true)}
          className="h-8 w-full border-t text-xs text-muted hover:bg-sunken"
        >
          {t.allTasks(tasks.length)}
        </button>
      )}
    </div>
  );
}
