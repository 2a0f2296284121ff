import { useMemo } from "react";
import type { Session, SessionState } from "../../api/schema";
import { lineage, useSessions } from "../../api/sessions";
import { t } from "./strings";

/** A session, summed up with all under it. */
export interface Family {
  head: Session;
  /** It waits if any of them does. */
  state: SessionState;
  subagents: number;
  tokens: number;
  /** Unset if any price is not known. */
  cost: number | null;
}

export const titleOf = (session: Session): string => session.title || t.untitled;

export function familiesOf(
  all: ReadonlyMap<string, Session>,
  isHead: (session: Session) => boolean,
): Family[] {
  const families = new Map<Session, Family>();
  for (const member of all.values()) {
    const head = lineage(all, member.id).find(isHead);
    if (!head) continue;
    const family = families.get(head) ?? { head, state: head.state, subagents: -1, tokens: 0, cost: 0 };
    const tokens = (member.usage?.input_tokens ?? 0) + (member.usage?.output_tokens ?? 0);
    family.subagents++;
    family.tokens += tokens;
    if (tokens > 0)
      family.cost = family.cost === null || member.cost == null ? null : family.cost + member.cost;
    if (member.state === "waiting") family.state = "waiting";
    families.set(head, family);
  }
  return [...families.values()];
}

const RANKS: Partial<Record<SessionState, number>> = { waiting: 0, running: 1 };
const rankOf = ({ state }: Family) => RANKS[state] ?? 2;
/** One that is at work changes all the time, and would never keep its place. */
const timeOf = (family: Family) => (rankOf(family) < 2 ? family.head.created : family.head.updated) ?? "";

/** The top sessions: those that wait, then those that run, then the rest, the latest first. */
export function useFamilies(): Family[] | undefined {
  const all = useSessions();
  return useMemo(
    () =>
      all &&
      familiesOf(all, ({ parent }) => !parent).sort(
        (a, b) => rankOf(a) - rankOf(b) || (timeOf(a) < timeOf(b) ? 1 : -1),
      ),
    [all],
  );
}
