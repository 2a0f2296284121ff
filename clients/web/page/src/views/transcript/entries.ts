import type { EventOf } from "../../api/events";
import type { Event, Image, TaskCreated, TaskEnded, ToolFailure } from "../../api/schema";

/** The event that an entry began with. */
export interface Origin {
  session: string;
  seq: number;
}

export interface Call extends Origin {
  kind: "call";
  id: string;
  tool: string;
  summary: string;
  arguments: string;
  progress: "queued" | "asking" | "running" | "done" | "failed";
  failure?: ToolFailure;
  /** What the user said to its question. */
  answer?: string;
  /** The name of the token with which a remote client answered it. */
  token?: string;
  output: string;
  images: Image[];
  ms: number;
}

export interface Task {
  terms: TaskCreated;
  child?: string;
  ended?: TaskEnded;
}

export interface Tasks extends Origin {
  kind: "tasks";
  tasks: Task[];
}

export interface TurnEnd extends Origin {
  kind: "end";
  /** The `seq` of its `turn.started`. */
  turn: number;
  ms: number;
  changed: boolean;
  failure?: EventOf<"turn.failed">["data"];
}

export type Entry =
  | Call
  | Tasks
  | TurnEnd
  | (Origin & { kind: "reasoning" | "reply"; text: string })
  /** An event that needs no other to be understood. */
  | (Origin & { kind: "event"; event: Event })
  | (Origin & { kind: "undone"; entries: Entry[] });

export const keyOf = ({ session, seq, kind }: Entry): string => `${session}/${seq}/${kind}`;

/** A call's arguments, which a model may have written wrongly. */
export function argumentsOf(text: string): Record<string, unknown> {
  try {
    const parsed: unknown = JSON.parse(text);
    return typeof parsed === "object" && parsed ? (parsed as Record<string, unknown>) : {};
  } catch {
    return {};
  }
}
