import { useSyncExternalStore } from "react";
import { Cell, throttled, useCell } from "../cell";
import { api, call, queries } from "./client";
import type { Question, Session, WatchSessionsResponse } from "./schema";

/** Every session, subagents included, by its id. Unset until the list has come. */
export const sessions = new Cell<ReadonlyMap<string, Session> | undefined>(undefined);
/** All that waits for the user, oldest first. Unset until the list has come. */
export const questions = new Cell<readonly Question[] | undefined>(undefined);
/** Why the two are out of date, while they are. */
export const outage = new Cell<Error | undefined>(undefined);

const REDRAW_MS = 250;
const RETRY_MS = 2000;

let known = new Map<string, Session>();
const publish = throttled(REDRAW_MS, () => sessions.set(new Map(known)));

/** Takes in a session as a response describes it, unless something newer is known. */
export function learn(session: Session): void {
  if (session.seq >= (known.get(session.id)?.seq ?? 0)) known.set(session.id, session);
  if (sessions.get()) publish();
}

let lastAsking = 0;
const askSoon = throttled(
  REDRAW_MS,
  () => void refreshQuestions().catch(() => setTimeout(askSoon, RETRY_MS)),
);

export async function refreshQuestions(): Promise<void> {
  const asking = ++lastAsking;
  const listed = await call(api.GET("/api/questions"));
  if (asking === lastAsking) questions.set(listed.questions);
}

async function readAll(): Promise<void> {
  known = new Map();
  let page_token = "";
  do {
    const page = await call(api.GET("/api/sessions", { params: { query: { page_token } } }));
    for (const session of page.sessions) {
      if (session.seq >= (known.get(session.id)?.seq ?? 0)) known.set(session.id, session);
    }
    page_token = page.next_page_token;
  } while (page_token);
  sessions.set(new Map(known));
  await refreshQuestions();
  if (outage.get()) void queries.invalidateQueries();
  outage.set(undefined);
}

function take({ sessions: changed, deleted }: WatchSessionsResponse): void {
  const askers = new Set(questions.get()?.map((question) => question.session));
  if (changed.some(({ id, state }) => state === "waiting" || askers.has(id))) askSoon();
  for (const id of deleted) known.delete(id);
  changed.forEach(learn);
  publish();
}

/** Keeps `sessions` and `questions` current, for the life of the page. */
export function followSessions(): void {
  const source = new EventSource("/api/session-updates");
  let reading: Promise<void> | undefined;
  const retry = () => {
    if (!source.onmessage) return;
    source.onmessage = null;
    source.close();
    // An EventSource does not tell why it failed, and a plain request does.
    call(api.GET("/api/questions")).catch((error: Error) => outage.set(error));
    setTimeout(followSessions, RETRY_MS);
  };
  // The first message says that a list which is read now misses nothing.
  source.onmessage = (message: MessageEvent<string>) => {
    const change = JSON.parse(message.data) as WatchSessionsResponse;
    reading = (reading?.then(() => take(change)) ?? readAll()).catch((error: Error) => {
      outage.set(error);
      retry();
    });
  };
  for (const end of ["error", "problem", "end", "reconnected"]) source.addEventListener(end, retry);
}

export const useSessions = () => useCell(sessions);
export const useQuestions = () => useCell(questions);

export function useSession(id: string | null | undefined): Session | undefined {
  return useSyncExternalStore(sessions.subscribe, () => sessions.get()?.get(id ?? ""));
}

export const isBusy = ({ state }: Session): boolean => state === "running" || state === "waiting";
