import { createContext, useContext, useSyncExternalStore } from "react";
import { Cell, throttled, useCell } from "../cell";
import { Problem } from "./client";
import { type Live, QUIET, streamed, withGap } from "./live";
import type { Event } from "./schema";
import { isShutOut } from "./sessions";

/** The numbered events of a session and of all under it. A log's array is replaced when it grows. */
export interface Tree {
  /** False until the stored events have all come. */
  ready: boolean;
  logs: ReadonlyMap<string, readonly Event[]>;
  /** What the user should know and no log holds. */
  notices: readonly string[];
  problem?: Problem;
}

const NO_EVENTS: readonly Event[] = [];
const REDRAW_MS = 60;
const RETRY_MS = 2000;

/** Follows one tree's events, and hands them to React in batches. */
export class TreeStore {
  readonly tree = new Cell<Tree>({ ready: false, logs: new Map(), notices: [] });
  readonly live = new Cell<ReadonlyMap<string, Live>>(new Map());
  readonly #session: string;
  readonly #fresh = new Map<string, Event[]>();
  readonly #live = new Map<string, Live>();
  #cursor = "";
  #source?: EventSource;
  #retry?: ReturnType<typeof setTimeout>;

  constructor(session: string) {
    this.#session = session;
  }

  /** Follows until the returned function is called. */
  follow(): () => void {
    // A browser has six connections for all tabs, so a hidden one gives its own back.
    const adjust = () => (document.hidden ? this.#close() : this.#open());
    document.addEventListener("visibilitychange", adjust);
    adjust();
    return () => {
      document.removeEventListener("visibilitychange", adjust);
      this.#close();
    };
  }

  #close(): void {
    clearTimeout(this.#retry);
    this.#source?.close();
  }

  #open(): void {
    this.#close();
    const after = this.#cursor && `?after=${encodeURIComponent(this.#cursor)}`;
    const source = new EventSource(`/api/sessions/${encodeURIComponent(this.#session)}/events${after}`);
    this.#source = source;
    const on = <T>(name: string, take: (data: T) => void) =>
      source.addEventListener(name, (message: MessageEvent<string>) => {
        this.#cursor = message.lastEventId || this.#cursor;
        take(JSON.parse(message.data) as T);
      });
    on<Event[]>("message", (events) => this.#take(events));
    on<{ message: string }>("notice", ({ message }) =>
      this.#change({ notices: [...new Set([...this.tree.get().notices, message])] }),
    );
    on<unknown>("problem", (body) => {
      this.#close();
      this.#publish();
      this.#change({ ready: true, problem: new Problem(body) });
    });
    source.addEventListener("caught_up", () => {
      this.#publish();
      this.#change({ ready: true, problem: undefined });
    });
    source.addEventListener("open", () =>
      this.#live.forEach((live, session) => this.#live.set(session, withGap(live))),
    );
    // The replies that were streaming died with the supervisor.
    source.addEventListener("reconnected", () => this.#live.clear());
    source.addEventListener("error", () => {
      if (source.readyState === EventSource.CLOSED && !isShutOut())
        this.#retry = setTimeout(() => this.#open(), RETRY_MS);
    });
  }

  #change(change: Partial<Tree>): void {
    this.tree.set({ ...this.tree.get(), ...change });
  }

  #take(events: Event[]): void {
    for (const event of events) {
      this.#live.set(event.session, streamed(this.#live.get(event.session) ?? QUIET, event));
      if (!event.seq) continue;
      const fresh = this.#fresh.get(event.session);
      if (fresh) fresh.push(event);
      else this.#fresh.set(event.session, [event]);
    }
    if (this.tree.get().ready) this.#publishSoon();
  }

  readonly #publishSoon = throttled(REDRAW_MS, () => this.#publish());

  #publish(): void {
    this.live.set(new Map(this.#live));
    if (this.#fresh.size === 0) return;
    const logs = new Map(this.tree.get().logs);
    for (const [session, fresh] of this.#fresh)
      logs.set(session, (logs.get(session) ?? NO_EVENTS).concat(fresh));
    this.#fresh.clear();
    this.#change({ logs });
  }
}

export const TreeContext = createContext(new TreeStore(""));

/** The open session's tree. It changes with every agent's events, and not with deltas. */
export function useTree(): Tree {
  return useCell(useContext(TreeContext).tree);
}

/** One log of the open tree. */
export function useEvents(session: string): readonly Event[] {
  const { tree } = useContext(TreeContext);
  return useSyncExternalStore(tree.subscribe, () => tree.get().logs.get(session) ?? NO_EVENTS);
}

export function useLive(session: string): Live {
  const { live } = useContext(TreeContext);
  return useSyncExternalStore(live.subscribe, () => live.get().get(session) ?? QUIET);
}
