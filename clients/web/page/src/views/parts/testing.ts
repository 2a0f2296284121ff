import type { Event } from "../../api/schema";

/** An event's type, what a test cares about of its data, and its time in milliseconds. */
export type Entry = [type: Event["type"], data?: object, time?: number];

/** A session's log, numbered from 1. */
export function logOf(session: string, ...entries: Entry[]): Event[] {
  return entries.map(
    ([type, data = {}, time = 0], at) =>
      ({ v: 1, seq: at + 1, time: new Date(time).toISOString(), session, type, data }) as Event,
  );
}
