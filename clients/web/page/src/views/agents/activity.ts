import type {
  Event,
  Image,
  TaskCreated,
  TaskEnded,
  TaskOffered,
  Usage,
  VerifyCompleted,
} from "../../api/schema";

/** `turn` lies under the others, and is all that shows while an agent waits for its subagents. */
export type SpanKind = "turn" | "model" | "tool" | "check" | "user";

/** In milliseconds since 1970. `end` is infinite while it lasts. */
export interface Span {
  kind: SpanKind;
  start: number;
  end: number;
}

export interface Task {
  terms: TaskCreated;
  /** The `seq` of the turn that made it. */
  turn: number;
  /** Its subagents: the last is the present one, and those before it were discarded. */
  children: string[];
  running: boolean;
  claimedBy: number;
  offer?: TaskOffered;
  end?: TaskEnded;
}

/** What one agent has done. */
export interface Activity {
  name: string;
  title: string;
  model: string;
  queued: boolean;
  spans: Span[];
  tasks: Task[];
  checks: VerifyCompleted[];
  hasBrowsed: boolean;
  screenshots: Image[];
  tokens: number;
  /** Null once a request has no price. */
  cost: number | null;
  calls: number;
}

const folded = new WeakMap<readonly Event[], Activity>();

/** Folds a log, once for as long as it stays the same array. */
export function activityOf(events: readonly Event[]): Activity {
  const activity = folded.get(events) ?? fold(events);
  folded.set(events, activity);
  return activity;
}

export const addCosts = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : a + b;

function fold(events: readonly Event[]): Activity {
  const it: Activity = {
    name: "",
    title: "",
    model: "",
    queued: false,
    spans: [],
    tasks: [],
    checks: [],
    hasBrowsed: false,
    screenshots: [],
    tokens: 0,
    cost: 0,
    calls: 0,
  };
  const tasks = new Map<number, Task>();
  const open = new Map<string, Span>();
  let [time, turn, isSubagent] = ["", 0, false];
  const close = (key: string) => {
    const span = open.get(key);
    if (span) span.end = Date.parse(time);
    open.delete(key);
  };
  const begin = (kind: SpanKind, key: string = kind) => {
    close(key);
    const span = { kind, start: Date.parse(time), end: Infinity };
    it.spans.push(span);
    open.set(key, span);
  };
  const spend = ({ usage, cost }: { usage?: Usage; cost: number | null }) => {
    it.tokens += (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0);
    if (usage) it.cost = addCosts(it.cost, cost);
  };
  const update = (number: number, change: (task: Task) => Partial<Task>) => {
    const task = tasks.get(number);
    if (task) Object.assign(task, change(task));
  };

  for (const event of events) {
    const { type, data } = event;
    time = event.time;
    switch (type) {
      case "session.created":
        [it.name, it.title, isSubagent] = [data.name, data.title, !!data.parent];
        break;
      case "turn.started":
        [it.model, turn] = [data.model, event.seq ?? 0];
        // A subagent's turn is logged at once, and gets a worker when there is a place for one.
        if (isSubagent) it.queued = true;
        else begin("turn");
        break;
      case "worker.started":
        if (it.queued) begin("turn");
        it.queued = false;
        break;
      case "turn.completed":
      case "turn.failed":
        [...open.keys()].forEach(close);
        it.queued = false;
        break;
      case "model.requested":
        begin("model");
        break;
      case "model.completed":
        close("model");
        spend(data);
        break;
      case "session.compacted":
      case "memory.reviewed":
        spend(data);
        break;
      case "tool.started":
        if (data.tool !== "task") begin("tool", `call ${data.call_id}`);
        break;
      case "tool.completed":
      case "tool.failed":
        it.calls++;
        if (type === "tool.completed" && data.tool.startsWith("browser_")) {
          it.hasBrowsed = true;
          it.screenshots.push(...data.images);
        }
        close(`call ${data.call_id}`);
        close(`question ${data.call_id}`);
        break;
      case "permission.requested":
      case "user.asked":
        begin("user", `question ${data.call_id}`);
        break;
      case "permission.resolved":
      case "user.answered":
        close(`question ${data.call_id}`);
        break;
      case "verify.started":
        begin("check");
        break;
      case "verify.completed":
        close("check");
        it.checks.push(data);
        break;
      case "task.created":
        tasks.set(data.task, { terms: data, turn, children: [], running: false, claimedBy: 0 });
        break;
      case "task.updated":
        update(data.task, (task) => ({
          terms: data.terms ?? task.terms,
          claimedBy: data.claimed_by || task.claimedBy,
        }));
        break;
      case "task.started":
        update(data.task, (task) => ({
          children: [...new Set([...task.children, data.child])],
          running: true,
          end: undefined,
        }));
        break;
      case "task.offered":
        update(data.task, () => ({ offer: data.tree ? data : undefined }));
        break;
      case "task.ended":
        update(data.task, () => ({ running: false, end: data.outcome === "discarded" ? undefined : data }));
        break;
    }
  }
  return { ...it, tasks: [...tasks.values()] };
}
