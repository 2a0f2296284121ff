import type { Stats } from "../../api/schema";

const DAY_MS = 86_400_000;
const MOST_BARS = 100;

export type Measure = "tokens" | "cost" | "turns" | "calls";

/** The parts of a measure, which add up to it. Tokens are fresh input, cached input and output. */
export function partsOf({ effort, turns }: Stats, measure: Measure): number[] {
  const { input_tokens = 0, cache_read_tokens = 0, output_tokens = 0 } = effort?.usage ?? {};
  return {
    tokens: [Math.max(0, input_tokens - cache_read_tokens), cache_read_tokens, output_tokens],
    cost: [effort?.cost ?? 0],
    turns: [turns],
    calls: [effort?.tool_calls ?? 0],
  }[measure];
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export interface Period {
  /** Its first and last day, as `2026-12-25`. */
  first: string;
  last: string;
  days: Stats[];
}

/**
 * The last `span` days in UTC, or with zero all of them, quiet ones included. There is one period for
 * each day, or for each run of weeks if the days are too many for a chart.
 */
export function periodsOf(days: readonly Stats[], span: number, now: number): Period[] {
  const [today, number] = [Math.floor(now / DAY_MS), (day: Stats) => Date.parse(day.name) / DAY_MS];
  const name = (day: number) => new Date(day * DAY_MS).toISOString().slice(0, 10);
  const length = span || Math.max(7, ...days.map((day) => today - number(day) + 1));
  const size = length <= MOST_BARS ? 1 : 7 * Math.ceil(length / 7 / MOST_BARS);
  const count = Math.ceil(length / size);
  return Array.from({ length: count }, (_, at) => {
    const last = today - (count - 1 - at) * size;
    const own = days.filter((day) => number(day) > last - size && number(day) <= last);
    return { first: name(last - size + 1), last: name(last), days: own };
  });
}

/** Round values from zero, of which the last is at least `most`. */
export function levels(most: number, whole: boolean): number[] {
  if (most <= 0) return [0, 1];
  const magnitude = 10 ** Math.floor(Math.log10(most / 4));
  const round = magnitude * ([1, 2, 5].find((factor) => factor * magnitude * 4 >= most) ?? 10);
  const step = whole ? Math.max(1, round) : round;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => Number((at * step).toPrecision(6)));
}
