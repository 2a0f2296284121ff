import type { Member } from "../agents/team";
import type { Range } from "../diff/fetching";
import type { History, Step } from "./history";
import { t } from "./strings";

/** A part of a session's work that has a diff. */
export interface Scope extends Range {
  /** With `id`, its parameter in the address. */
  kind: "all" | "turn" | "checkpoint" | "agent";
  id: string;
  name: string;
  about: string;
  undone?: boolean;
  member?: Member;
}

export function scopesOf(session: string, { turns }: History, team: Member[]): [Scope, ...Scope[]] {
  const ofStep = ({ id, from, summary, undone }: Step): Scope => {
    return {
      kind: "checkpoint",
      id: String(id),
      name: t.checkpoint(id),
      about: summary,
      session,
      from,
      to: id,
      undone,
    };
  };
  const byTurn = turns.flatMap(({ seq, number, prompt, steps }): Scope[] => {
    const [first, last] = [steps[0], steps.at(-1)];
    if (!first || !last) return [];
    const range = { session, from: first.from, to: last.id, undone: first.undone };
    return [
      { kind: "turn", id: String(seq), name: t.turn(number), about: prompt.slice(0, 200), ...range },
      ...steps.map(ofStep),
    ];
  });
  const byAgent = team.flatMap((member): Scope[] => {
    const { session: id, name, title, task } = member;
    if (!id || !task || task.terms.role?.read_only) return [];
    return [{ kind: "agent", id, name, about: title, session: id, from: 0, to: 0, member }];
  });
  return [{ kind: "all", id: "", name: t.all, about: "", session, from: 0, to: 0 }, ...byTurn, ...byAgent];
}
