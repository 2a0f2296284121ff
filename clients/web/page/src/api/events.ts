import type { Event } from "./schema";

/** An event of one type: `EventOf<"tool.completed">`. */
export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;

export function ofType<T extends Event["type"]>(events: readonly Event[], type: T): EventOf<T>[] {
  return events.filter((event): event is EventOf<T> => event.type === type);
}
