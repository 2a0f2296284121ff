import { Problem } from "./client";
import type { Event } from "./schema";

/** An event of one type: `EventOf<"tool.completed">`. */
export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;

export function ofType<T extends Event["type"]>(events: readonly Event[], type: T): EventOf<T>[] {
  return events.filter((event): event is EventOf<T> => event.type === type);
}

/** The stored events of one session, which need not be in the open tree. */
export function readLog(session: string, after = 0): Promise<Event[]> {
  return new Promise((resolve, reject) => {
    const query = `descendants=false&follow=false&after=${after}`;
    const source = new EventSource(`/api/sessions/${encodeURIComponent(session)}/events?${query}`);
    const events: Event[] = [];
    source.onmessage = ({ data }: MessageEvent<string>) => events.push(...(JSON.parse(data) as Event[]));
    for (const end of ["end", "problem", "error"]) {
      source.addEventListener(end, ({ data }: MessageEvent<string | undefined>) => {
        source.close();
        if (end === "end") resolve(events);
        else reject(new Problem(data ? JSON.parse(data) : `cannot read session ${session}`));
      });
    }
  });
}
