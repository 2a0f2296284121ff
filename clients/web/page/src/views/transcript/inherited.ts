import { useQuery } from "@tanstack/react-query";
import { readLog } from "../../api/events";
import type { Event } from "../../api/schema";
import { sessions } from "../../api/sessions";
import type { Entry } from "./entries";
import { fold } from "./fold";

/** The conversation that a log goes on from, given its first event. An origin may have been deleted. */
async function before(first: Event | undefined): Promise<Entry[]> {
  if (first?.type !== "session.created" || !sessions.get()?.has(first.data.forked_from)) return [];
  const events = (await readLog(first.data.forked_from)).slice(0, first.data.forked_seq);
  return [...(await before(events[0])), ...fold(events).entries];
}

export function useInherited(first: Event | undefined): Entry[] | undefined {
  const enabled = first?.type === "session.created" && !first.data.parent && first.data.forked_from !== "";
  return useQuery({
    queryKey: ["inherited", first?.session],
    queryFn: () => before(first),
    enabled,
    staleTime: Infinity,
  }).data;
}
