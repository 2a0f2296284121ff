import { useSyncExternalStore } from "react";
import { Cell, throttled, useCell } from "../cell";
import { api, call, isOverTls, Problem, queries } from "./client";
import type { Question, Session, WatchSessionsResponse } from "./schema";

/** Every session, subagents included, by its id. Unset until the list has come. */
export const sessions = new Cell<ReadonlyMap<string, Session> | undefined>(undefined);
/** All that waits for the user, oldest first. Unset until the list has come. */
export const questions = new Cell<readonly Question[] | undefined>(undefined);
/** Why the two are out of date, while they are. */
export const outage = new Cell<Error | undefined>(undefined);

function isStopped(): boolean {
  const error = outage.get();
  return error instanceof Problem && error.code === "aborted";
}

/** A token that has ended stays so, and each further try would count against this address. */
export function isShutOut(): boolean {
  const error = outage.get();
  return isOverTls && error instanceof Problem && error.status === 401;
}

const REDRAW_MS = 250;
const RETRY_MS = 2000;

let known = new Map<string, Session>();
const publish = throttled(REDRAW_MS, () => sessions.set(new Map(known)));

function note(session: Session): void {
  if (session.seq >= (known.get(session.id)?.seq ?? 0)) known.set(session.id, session);
}

/** Takes in a session as a response describes it, unless something newer is known. */
export function learn(session: Session): void {
  note(session);
  if (sessions.get()) sessions.set(new Map(known));
}

let lastAsking = 0;
const askSoon = throttled(
  REDRAW_MS,
  () => void refreshQuestions().catch(() => isShutOut() || setTimeout(askSoon, RETRY_MS)),
);

export async function refreshQuestions(): Promise<void> {
  const asking = ++lastAsking;
  const listed = await call(api.GET("/api/questions"));
  if (asking === lastAsking) questions.set(listed.questions);
}

async function readAll(): Promise<void> {
  const listed: Session[] = [];
  let page_token = "";
  do {
    const page = await call(api.GET("/api/sessions", { params: { query: { page_token } } }));
    listed.push(...page.sessions);
    page_token = page.next_page_token;
  } while (page_token);
  known = new Map(listed.map((session) => [session.id, session]));
  sessions.set(new Map(known));
  await refreshQuestions();
  if (outage.get()) void queries.invalidateQueries();
  outage.set(undefined);
}

function take({ sessions: changed, deleted }: WatchSessionsResponse): void {
  const askers = new Set(questions.get()?.map((question) => question.session));
  if (changed.some(({ id, state }) => state === "waiting" || askers.has(id))) askSoon();
  for (const id of deleted) known.delete(id);
  changed.forEach(note);
  publish();
}

function listen(signal: AbortSignal): void {
  if (signal.aborted) return;
  const source = new EventSource("/api/session-updates");
  const stop = () => {
    source.onmessage = null;
    source.close();
    signal.removeEventListener("abort", stop);
  };
  const retry = () => {
    if (!source.onmessage) return;
    stop();
    // An EventSource does not tell why it failed, and a plain request does.
    refreshQuestions().catch((error: Error) => outage.set(error));
    setTimeout(() => isShutOut() || listen(signal), RETRY_MS);
  };
  let reading: Promise<void> | undefined;
  // The first message says that a list which is read now misses nothing.
  source.onmessage = (message: MessageEvent<string>) => {
    const change = JSON.parse(message.data) as WatchSessionsResponse;
    reading = (reading?.then(() => take(change)) ?? readAll()).catch((error: Error) => {
      outage.set(error);
      retry();
    });
  };
  source.addEventListener("problem", ({ data }: MessageEvent<string>) => {
    const problem = new Problem(JSON.parse(data));
    if (problem.code !== "aborted") return retry();
    // The user has stopped the supervisor, and any request would start it again.
    stop();
    outage.set(problem);
  });
  for (const end of ["error", "end", "reconnected"]) source.addEventListener(end, retry);
  signal.addEventListener("abort", stop);
}

/** Keeps `sessions` and `questions` current, for the life of the page. */
export function followSessions(): void {
  const until = new AbortController();
  const { signal } = until;
  const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const hold = () => {
    listen(signal);
    return released;
  };
  // A browser has six connections for all tabs. One hidden tab is enough to notify the user.
  if (!document.hidden) listen(signal);
  else if (!isStopped() && !isShutOut())
    navigator.locks.request("stell.sessions", { signal }, hold).catch(() => released);
  const again = () => {
    until.abort();
    followSessions();
  };
  document.addEventListener("visibilitychange", again, { once: true });
}

export const useSessions = () => useCell(sessions);
export const useQuestions = () => useCell(questions);

export function useSession(id: string | null | undefined): Session | undefined {
  return useSyncExternalStore(sessions.subscribe, () => sessions.get()?.get(id ?? ""));
}

export const isBusy = ({ state }: Session): boolean => state === "running" || state === "waiting";

/** The sessions from this one up to the top of its tree. */
export function lineage(all: ReadonlyMap<string, Session> | undefined, id: string): Session[] {
  const session = all?.get(id);
  return session ? [session, ...lineage(all, session.parent ?? "")] : [];
}
