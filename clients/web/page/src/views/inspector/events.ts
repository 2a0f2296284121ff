import type { EventOf } from "../../api/events";
import type { Event } from "../../api/schema";
import { count, duration } from "../../text/units";

export const CATEGORIES = ["turns", "model", "tools", "permissions", "tasks", "files", "other"] as const;
export type Category = (typeof CATEGORIES)[number];

const BY_PREFIX: Record<string, Category> = {
  turn: "turns",
  user: "turns",
  plan: "turns",
  context: "model",
  model: "model",
  gateway: "model",
  tool: "tools",
  job: "tools",
  permission: "permissions",
  hook: "permissions",
  mode: "permissions",
  task: "tasks",
  mail: "tasks",
  verify: "tasks",
  work: "tasks",
  checkpoint: "files",
  restore: "files",
  merge: "files",
  rebase: "files",
  worktree: "files",
};

export function categoryOf({ type }: Event): Category {
  return type === "model.tool_call_requested"
    ? "tools"
    : (BY_PREFIX[type.slice(0, type.indexOf("."))] ?? "other");
}

/** Whether it is a place to look for why a run went wrong. */
export function isTrouble({ type, data }: Event): boolean {
  switch (type) {
    case "turn.failed":
    case "tool.failed":
    case "worker.lost":
    case "session.warning":
      return true;
    case "model.waiting":
      return data.delay_ms > 0;
    case "model.completed":
      return data.stop === "truncated" || data.stop === "refused";
    case "permission.resolved":
      return !data.allowed;
    case "gateway.served":
      return data.outcome === "failed";
    case "hook.completed":
      return data.blocked;
    case "verify.completed":
      return data.verdict !== "pass";
    case "work.judged":
    case "task.ended":
      return ["conflict", "refused", "failed", "rejected"].includes(data.outcome);
    default:
      return false;
  }
}

const GIST = 200;

function words({ type, data }: Event): unknown[] {
  switch (type) {
    case "turn.started":
      return [data.model, data.mode, data.sandbox];
    case "worker.started":
      return [data.kubernetes_job ? `Job ${data.kubernetes_job}` : `pid ${data.pid}`, data.tier];
    case "context.built":
      return [`${count(data.size?.total ?? 0)} tokens`];
    case "model.completed":
      return [
        duration(data.duration_ms),
        ...data.parts.map((part) => ("text" in part ? part.text : "call" in part && part.call.tool)),
      ];
    case "model.tool_call_requested":
    case "tool.started":
      return [data.tool, data.summary];
    case "tool.completed":
    case "tool.failed":
      return [data.tool, data.output];
    case "permission.requested":
      return [data.tool, data.subject];
    case "permission.resolved":
      return [
        data.allowed ? "allowed" : "denied",
        data.decided_by,
        data.token && `token ${data.token}`,
        data.reason,
      ];
    case "user.answered":
      return [data.token && `token ${data.token}`, data.text];
    case "gateway.served":
      return [data.outcome, data.model, data.api, duration(data.duration_ms)];
    case "checkpoint.created":
      return [data.cause, data.changed && `${data.changed} changed`];
    case "task.created":
      return [data.id, data.prompt];
    case "task.started":
      return [data.id, data.title];
    case "task.ended":
      return [data.id, data.outcome, data.verdict.toUpperCase()];
    case "work.judged":
      return [data.outcome, data.verdict.toUpperCase()];
    case "verify.completed":
      return [data.verdict.toUpperCase(), data.command];
    case "user.message":
      return [data.text];
    case "turn.failed":
      return [data.message];
    case "plan.updated":
      return data.steps.map((step) => step.text);
    default:
      // This also serves the types that a later version adds.
      return Object.entries(data as object)
        .filter(([name, value]) => typeof value === "string" && value && !/(^|_)(id|tree)$/.test(name))
        .slice(0, 2)
        .map(([, value]) => value as string);
  }
}

/** The event in one line, in the log's own words. */
export function gist(event: Event): string {
  const said = words(event).filter(
    (word): word is string => typeof word === "string" && !/^(unspecified)?$/i.test(word),
  );
  return said
    .map((word) => word.slice(0, GIST))
    .join(" · ")
    .replace(/\s+/g, " ")
    .slice(0, GIST);
}

export interface Filter {
  /** A session, or empty for all. */
  agent: string;
  /** Empty for all. */
  categories: readonly string[];
  trouble: boolean;
  /** Each of its words must be somewhere in the event. */
  search: string;
}

const texts = new WeakMap<Event, string>();

function strings(value: unknown): string {
  return typeof value === "object" && value
    ? Object.values(value).map(strings).join("\n")
    : typeof value === "string"
      ? value
      : "";
}

function textOf(event: Event): string {
  const text = texts.get(event) ?? `${event.type}\n${gist(event)}\n${strings(event.data)}`.toLowerCase();
  texts.set(event, text);
  return text;
}

/** The events of a tree that pass a filter, in the order of time. */
export function select(
  logs: ReadonlyMap<string, readonly Event[]>,
  { agent, categories, trouble, search }: Filter,
): Event[] {
  const wanted = search.toLowerCase().split(/\s+/).filter(Boolean);
  const passes = (event: Event) =>
    (categories.length === 0 || categories.includes(categoryOf(event))) &&
    (!trouble || isTrouble(event)) &&
    wanted.every((word) => textOf(event).includes(word));
  if (agent) return logs.get(agent)?.filter(passes) ?? [];
  return [...logs.values()]
    .flatMap((log) => log.filter(passes))
    .sort((a, b) => (a.time < b.time ? -1 : a.time > b.time ? 1 : 0));
}

/** All that the log says of one tool call. */
export interface Call {
  request: EventOf<"model.tool_call_requested">;
  hooks: EventOf<"hook.completed">[];
  questions: EventOf<"permission.requested">[];
  decisions: EventOf<"permission.resolved">[];
  result?: EventOf<"tool.completed" | "tool.failed">;
}

/** The call that an event is part of. A provider may use an id again, so the nearest call with it is meant. */
export function callOf(log: readonly Event[], event: Event): Call | undefined {
  if (!["tools", "permissions"].includes(categoryOf(event)) || !("call_id" in event.data)) return undefined;
  const id = event.data.call_id;
  let call: Call | undefined;
  for (const other of log) {
    if (!("call_id" in other.data) || other.data.call_id !== id) continue;
    if (other.type === "model.tool_call_requested") {
      if ((other.seq ?? 0) > (event.seq ?? 0)) break;
      call = { request: other, hooks: [], questions: [], decisions: [] };
    }
    if (other.type === "hook.completed") call?.hooks.push(other);
    if (other.type === "permission.requested") call?.questions.push(other);
    if (other.type === "permission.resolved") call?.decisions.push(other);
    if (call && (other.type === "tool.completed" || other.type === "tool.failed")) call.result = other;
  }
  return call;
}

/** JSON with indents. Text that is not JSON stays as it is. */
export function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}
