import type { Goal, Overrides, Schedule } from "../../api/schema";
import { cost, count, moment, period } from "../../text/units";
import { t as choices } from "../composer/strings";
import { t } from "./strings";

export function whatOf({ prompt, workflow }: Schedule): string {
  if (!workflow) return prompt;
  const parameters = Object.entries(workflow.parameters).map(([name, value]) => `${name}=${value}`);
  return [t.workflowNamed(workflow.name), ...parameters].join(" ");
}

export function whenOf({ at, cron, every_s, time_zone }: Schedule): string {
  return at ? t.once(moment(at)) : cron ? `${cron} (${time_zone})` : t.every(period(every_s));
}

export function amountOf(tokens = 0, money = 0): string {
  return [tokens && t.tokens(count(tokens)), money && t.cost(cost(money))].filter(Boolean).join(" · ");
}

export const budgetOf = (flags?: Overrides): string => amountOf(flags?.max_tokens, flags?.max_cost);

/** How much of its budget a goal has spent, from 0 to 1, by the limit that is nearer. */
export function shareOf({ overrides, spent_tokens, spent_cost }: Goal): number {
  const part = (spent: number, limit = 0) => (limit > 0 ? spent / limit : 0);
  return Math.min(
    1,
    Math.max(part(spent_tokens, overrides?.max_tokens), part(spent_cost, overrides?.max_cost)),
  );
}

/** The facts that a schedule and a goal both have. */
export function termsOf({
  id,
  directory,
  in_place,
  overrides,
  question_timeout_s,
}: Schedule | Goal): [string, string][] {
  const { mode = "unspecified", sandbox = "unspecified", model = "", verify = "" } = overrides ?? {};
  return [
    [t.budget, budgetOf(overrides)],
    [t.where, (in_place ? t.inOwnFiles : t.inWorktree)(directory)],
    [choices.verify, verify],
    [choices.model, model],
    [choices.mode, mode === "unspecified" ? "" : choices.modes[mode]],
    [choices.sandbox, sandbox === "unspecified" ? "" : choices.levels[sandbox]],
    [t.questions, t.deniedAfter(period(question_timeout_s))],
    [t.id, id],
  ];
}
