import type { Event } from "../../api/schema";
import { type Activity, activityOf, addCosts, type Span, type Task } from "./activity";

export type Stage = "pending" | "running" | "waiting" | "idle" | "ended";

/** The session that is looked at, or a task at any depth under it. */
export interface Member {
  key: string;
  name: string;
  title: string;
  depth: number;
  /** The keys of the tasks that it depends on, or else of the agent that made it. */
  after: string[];
  stage: Stage;
  /** Unset for a task that has not started. */
  session?: string;
  activity?: Activity;
  task?: Task;
  /** These three count its discarded starts too, and not its subagents. */
  spans: Span[];
  tokens: number;
  cost: number | null;
}

function stageOf(activity?: Activity, task?: Task): Stage {
  const open = activity?.spans.filter((span) => span.end === Infinity) ?? [];
  if (task?.end) return task.terms.kind === "teammate" && task.end.outcome !== "cancelled" ? "idle" : "ended";
  if (open.some((span) => span.kind === "user")) return "waiting";
  if (activity?.queued) return "pending";
  if (open.length > 0 || (activity && task?.running) || task?.claimedBy) return "running";
  return task ? "pending" : "idle";
}

/** Depth first: each agent is followed by its tasks. */
export function teamOf(root: string, logs: ReadonlyMap<string, readonly Event[]>): Member[] {
  const team: Member[] = [];
  const visit = (key: string, sessions: string[], depth: number, after: string[], task?: Task) => {
    const starts = sessions.flatMap((id) => {
      const log = logs.get(id);
      return log ? [{ id, activity: activityOf(log) }] : [];
    });
    const activity = starts.at(-1)?.activity;
    const spans =
      activity && starts.length === 1 ? activity.spans : starts.flatMap((start) => start.activity.spans);
    team.push({
      key,
      name: task ? task.terms.id || `#${task.terms.task}` : (activity?.name ?? ""),
      title: activity?.title || (task?.terms.prompt.slice(0, 200) ?? ""),
      depth,
      after,
      stage: stageOf(activity, task),
      session: sessions.at(-1),
      activity,
      task,
      spans,
      tokens: starts.reduce((sum, start) => sum + start.activity.tokens, 0),
      cost: starts.map((start) => start.activity.cost).reduce(addCosts, 0),
    });
    for (const { id, activity } of starts) {
      for (const own of activity.tasks) {
        const needs = own.terms.depends_on.map((number) => `${id}.${number}`);
        visit(`${id}.${own.terms.task}`, own.children, depth + 1, needs.length > 0 ? needs : [key], own);
      }
    }
  };
  visit(root, [root], 0, []);
  return team;
}

/** The length of its turns by the clock. */
export function elapsed({ spans }: Member, now: number): number {
  const length = ({ start, end }: Span) => Math.max(0, (end === Infinity ? now : end) - start);
  return spans.reduce((sum, span) => sum + (span.kind === "turn" ? length(span) : 0), 0);
}
