// A conversation as a fold over one session's log.
import type { EventOf } from "../../api/events";
import type { Event } from "../../api/schema";
import type { Call, Entry, Origin, Task, Tasks, TurnEnd } from "./entries";
import { noteOf } from "./notes";

export interface Transcript {
  entries: Entry[];
  /** What follows the reply that is streaming: its calls. */
  announced: Call[];
  /** Messages that the agent reads at its next step. */
  unread: Entry[];
}

/** Events that have a look of their own, and are more than a note. */
const SHOWN = new Set<Event["type"]>(["verify.completed", "session.compacted"]);
/** Calls that show as what they bring about, unless they fail. */
const SILENT = new Set(["task", "update_plan", "remember"]);

const originOf = ({ session, seq = 0 }: Event): Origin => ({ session, seq });
const plain = (event: Event): Entry => ({ ...originOf(event), kind: "event", event });

class Folding implements Transcript {
  entries: Entry[] = [];
  announced: Call[] = [];
  unread: Entry[] = [];
  readonly #open = new Map<string, Call>();
  readonly #tasks = new Map<number, Task>();
  #batch?: Tasks;
  #streaming = false;
  #turn = { seq: 0, time: "", replied: false, changed: false };

  apply(event: Event): void {
    switch (event.type) {
      case "turn.started":
        this.#turn = { seq: event.seq ?? 0, time: event.time, replied: false, changed: false };
        break;
      case "user.message":
        this.unread.push(plain(event));
        if (!this.#streaming && this.#open.size === 0) this.#read();
        return;
      case "context.built":
        return this.#read();
      case "model.requested":
      case "model.waiting":
        this.#withdraw();
        this.#streaming = true;
        return;
      case "model.completed":
        return this.#reply(event);
      case "checkpoint.created":
        this.#turn.changed ||= event.data.changed > 0 && ["call", "merge"].includes(event.data.cause);
        return;
      case "turn.completed":
      case "turn.failed":
        return this.#end(event);
      case "session.compacted":
      case "worker.lost":
        this.#withdraw();
        break;
      default:
        this.#applyToCall(event);
        this.#applyToTask(event);
    }
    if (SHOWN.has(event.type) || noteOf(event)) this.entries.push(plain(event));
  }

  #read(): void {
    this.entries.push(...this.unread.splice(0));
  }

  /** A reply has broken off. Those of its calls that have begun stay, and the rest never were. */
  #withdraw(): void {
    for (const call of this.announced.splice(0)) {
      if (call.progress === "queued") this.#open.delete(call.id);
      else this.entries.push(call);
    }
    this.#streaming = false;
  }

  #reply(event: EventOf<"model.completed">): void {
    const words = { reasoning: "", reply: "" };
    for (const part of event.data.parts) {
      if ("reasoning" in part) words.reasoning += part.reasoning;
      if ("text" in part) words.reply += part.text;
    }
    for (const kind of ["reasoning", "reply"] as const) {
      if (words[kind].trim()) this.entries.push({ ...originOf(event), kind, text: words[kind] });
    }
    if (noteOf(event)) this.entries.push(plain(event));
    this.entries.push(...this.announced.splice(0));
    this.#streaming = false;
    this.#turn.replied = true;
  }

  #end(event: EventOf<"turn.completed" | "turn.failed">): void {
    this.#withdraw();
    for (const call of this.#open.values())
      Object.assign(call, { progress: "failed", failure: "interrupted" });
    this.#open.clear();
    this.#read();
    const { seq, time, replied, changed } = this.#turn;
    const end: TurnEnd = {
      ...originOf(event),
      kind: "end",
      turn: seq,
      changed,
      ms: Date.parse(event.time) - Date.parse(time),
    };
    if (event.type === "turn.failed") end.failure = event.data;
    // No model leads a workflow, so its answer is in no reply.
    else if (!replied && event.data.answer)
      this.entries.push({ ...originOf(event), kind: "reply", text: event.data.answer });
    this.entries.push(end);
  }

  #call(event: Event, id: string, tool: string): Call {
    const known = this.#open.get(id);
    if (known) return known;
    const call: Call = {
      ...originOf(event),
      kind: "call",
      id,
      tool,
      summary: "",
      arguments: "",
      progress: "queued",
      output: "",
      images: [],
      ms: 0,
    };
    this.#open.set(id, call);
    // One that only reads may end before its reply does, and still belongs after it.
    (this.#streaming ? this.announced : this.entries).push(call);
    return call;
  }

  #applyToCall(event: Event): void {
    const change = (id: string, to: Partial<Call>) => void Object.assign(this.#open.get(id) ?? {}, to);
    const { type, data } = event;
    switch (type) {
      case "model.tool_call_requested":
        Object.assign(this.#call(event, data.call_id, data.tool), {
          summary: data.summary,
          arguments: data.arguments,
        });
        return;
      case "hook.completed":
        return data.arguments ? change(data.call_id, { arguments: data.arguments }) : undefined;
      case "permission.requested":
      case "user.asked":
        return change(data.call_id, { progress: "asking" });
      case "user.answered":
        return change(data.call_id, { progress: "running", answer: data.text, token: data.token });
      case "permission.resolved":
        return this.#open.get(data.call_id)?.progress === "asking"
          ? change(data.call_id, { progress: "running", token: data.token })
          : undefined;
      case "tool.started":
        Object.assign(this.#call(event, data.call_id, data.tool), {
          summary: data.summary,
          progress: "running",
        });
        return;
      case "tool.completed":
      case "tool.failed": {
        const outcome =
          type === "tool.failed"
            ? { progress: "failed", failure: data.cause }
            : { progress: "done", images: data.images };
        Object.assign(
          this.#call(event, data.call_id, data.tool),
          { output: data.output, ms: data.duration_ms },
          outcome,
        );
        this.#open.delete(data.call_id);
      }
    }
  }

  #applyToTask(event: Event): void {
    const change = (task: number, to: Partial<Task>) => void Object.assign(this.#tasks.get(task) ?? {}, to);
    const { type, data } = event;
    if (type === "task.created") {
      if (!this.#batch || this.entries.at(-1) !== this.#batch) {
        this.#batch = { ...originOf(event), kind: "tasks", tasks: [] };
        this.entries.push(this.#batch);
      }
      const task = { terms: data };
      this.#tasks.set(data.task, task);
      this.#batch.tasks.push(task);
    } else if (type === "task.updated" && data.terms) change(data.task, { terms: data.terms });
    else if (type === "task.started") change(data.task, { child: data.child, ended: undefined });
    else if (type === "task.ended") change(data.task, { ended: data });
  }
}

/** Gathers what undo has taken out of the conversation. It goes backwards, because a redo undoes an undo. */
function setAsideUndone(entries: Entry[]): Entry[] {
  const standing: Entry[] = [];
  let end = Infinity;
  let undone: Entry[] = [];
  const close = () => {
    const first = undone.at(-1);
    if (first)
      standing.push({ session: first.session, seq: first.seq, kind: "undone", entries: undone.reverse() });
    undone = [];
  };
  for (const entry of entries.toReversed()) {
    const restore =
      entry.kind === "event" && entry.event.type === "restore.started" ? entry.event.data : undefined;
    if (entry.seq <= end) {
      close();
      standing.push(entry);
      end = restore?.conversation_seq ?? end;
    } else if (!restore) undone.push(entry);
  }
  close();
  return standing.reverse();
}

export function fold(events: readonly Event[]): Transcript {
  const folding = new Folding();
  for (const event of events) folding.apply(event);
  const isShown = (entry: Entry) =>
    entry.kind !== "call" ||
    !SILENT.has(entry.tool) ||
    entry.progress === "failed" ||
    entry.progress === "asking";
  return {
    entries: setAsideUndone(folding.entries.filter(isShown)),
    announced: folding.announced.filter(isShown),
    unread: folding.unread,
  };
}
