import type { Event } from "../../api/schema";

/** Those that change what is on the screen. The rest would be steps at which nothing happens. */
const VISIBLE: ReadonlySet<Event["type"]> = new Set([
  "user.message",
  "user.asked",
  "model.completed",
  "permission.requested",
  "tool.completed",
  "tool.failed",
  "task.started",
  "task.ended",
  "verify.completed",
  "session.compacted",
  "session.warning",
  "turn.completed",
  "turn.failed",
]);

export interface Step {
  event: Event;
  /** How many events have happened by then. */
  length: number;
  /** The checkpoint that holds the files of that moment. Before the first, they are those of the first. */
  checkpoint: number;
  mark?: "prompt" | "files";
}

export function stepsOf(events: readonly Event[]): Step[] {
  const steps: Step[] = [];
  let checkpoint = events.find(({ type }) => type === "checkpoint.created")?.seq ?? 0;
  events.forEach((event, at) => {
    if (event.type === "checkpoint.created") checkpoint = event.seq ?? 0;
    // A call's checkpoint is shown with its result, which follows.
    const movesFiles = event.type === "checkpoint.created" && !["start", "call"].includes(event.data.cause);
    if (!VISIBLE.has(event.type) && !movesFiles) return;
    const isPrompt = event.type === "user.message" && event.data.author !== "stell";
    const hasNewFiles = checkpoint !== (steps.at(-1)?.checkpoint ?? checkpoint);
    steps.push({
      event,
      length: at + 1,
      checkpoint,
      mark: isPrompt ? "prompt" : hasNewFiles ? "files" : undefined,
    });
  });
  return steps;
}

/** The first step at which an event has happened, or else the last. */
export function stepAt(steps: readonly Step[], seq: number): number {
  const found = steps.findIndex(({ event }) => (event.seq ?? 0) >= seq);
  return found < 0 ? steps.length - 1 : found;
}
