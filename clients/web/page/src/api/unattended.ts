// The inbox, schedules and goals, and when each is read again.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { throttled, useCell } from "../cell";
import { api, call, Problem, queries } from "./client";
import type { WatchInboxResponse } from "./schema";
import { outage, sessions, useQuestions } from "./sessions";

/** The first part of the keys of all these queries. */
export const TOPIC = "unattended";
const LISTS = ["inbox", "schedules", "goals"] as const;
type List = (typeof LISTS)[number];

/** Reading the inbox runs git in each project. */
const PACE_MS = 1000;
const RETRY_MS = 2000;

export const byId = (id: string) => ({ params: { path: { id } } });
export const isDenied = (error: Error | null): boolean =>
  error instanceof Problem && error.code === "permission_denied";

function useRead<T>(key: [list: List, id?: string], queryFn: () => Promise<T>, staleTime = PACE_MS) {
  const isUp = !useCell(outage);
  return useQuery({
    queryKey: [TOPIC, ...key],
    queryFn,
    // A request would start a supervisor that the user has stopped, and a token's scope never grows.
    enabled: ({ state }) => isUp && !isDenied(state.error),
    staleTime,
  });
}

export const useInbox = (staleMs?: number) => useRead(["inbox"], () => call(api.GET("/api/inbox")), staleMs);
export const useSchedules = () => useRead(["schedules"], () => call(api.GET("/api/schedules")));
export const useGoals = () => useRead(["goals"], () => call(api.GET("/api/goals")));
export const useSchedule = (id: string) =>
  useRead(["schedules", id], () => call(api.GET("/api/schedules/{id}", byId(id))));
export const useGoal = (id: string) =>
  useRead(["goals", id], () => call(api.GET("/api/goals/{id}", byId(id))));

/** Whether the token has the scope `full`. The inbox needs that, and is read anyway for the sidebar's count. */
export const useMayChange = (): boolean => !isDenied(useInbox(Infinity).error);

/** Questions are counted from their own list, which is sooner up to date, and which any token may read. */
export function useInboxCount(): number {
  const others = useInbox().data?.items.filter(({ kind }) => kind !== "question");
  return (useQuestions()?.length ?? 0) + (others?.length ?? 0);
}

const stale = new Set<List>();
let reading = Promise.resolve();

async function readStale(): Promise<void> {
  const keys = [...stale].map((list) => ({ queryKey: [TOPIC, list] }));
  stale.clear();
  // An answer that is on its way may be older than the news.
  await Promise.all(keys.map((key) => queries.cancelQueries(key).then(() => queries.invalidateQueries(key))));
}

const readSoon = throttled(PACE_MS, () => void (reading = reading.then(readStale)));

function outdate(list: List): void {
  // A tab reads everything again when it is shown.
  if (document.hidden) return;
  stale.add(list);
  readSoon();
}

function followStream(): () => void {
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const close = () => {
    clearTimeout(retry);
    source?.close();
  };
  const adjust = () => {
    close();
    if (document.hidden) return;
    source = new EventSource("/api/inbox-updates");
    source.onmessage = ({ data }: MessageEvent<string>) => {
      const news = JSON.parse(data) as WatchInboxResponse;
      LISTS.filter((list) => news[list]).forEach(outdate);
    };
    source.onerror = () => {
      if (source?.readyState === EventSource.CLOSED) retry = setTimeout(adjust, RETRY_MS);
    };
    source.addEventListener("problem", close);
  };
  document.addEventListener("visibilitychange", adjust);
  adjust();
  return () => {
    document.removeEventListener("visibilitychange", adjust);
    close();
  };
}

/** Nearly all that enters the inbox comes with an event in a top session that is not at work. */
function followTops(): () => void {
  const progress = () =>
    [...(sessions.get()?.values() ?? [])]
      .filter(({ parent, state }) => !parent && state !== "running")
      .reduce((sum, { seq }) => sum + seq, 0);
  let known = progress();
  return sessions.subscribe(() => {
    const before = known;
    known = progress();
    if (known !== before) outdate("inbox");
  });
}

/** Keeps the lists current. A browser has six connections for all tabs, so beside a session's stream it opens none. */
export function useUnattendedNews(isInSession: boolean): void {
  const isUp = !useCell(outage);
  useEffect(() => {
    if (isUp) return isInSession ? followTops() : followStream();
  }, [isUp, isInSession]);
  // No stream tells of a review of a memory candidate.
  useEffect(
    () =>
      queries.getMutationCache().subscribe((event) => {
        if (!isInSession && event.type === "updated" && event.action.type === "success") outdate("inbox");
      }),
    [isInSession],
  );
}
