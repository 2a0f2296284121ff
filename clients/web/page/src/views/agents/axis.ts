import type { Span } from "./activity";

/** Time in which some agent had a turn open. The pauses between, which may last days, are left out. */
export interface Axis {
  /** The milliseconds of work before a moment. */
  at: (time: number) => number;
  /** Where pauses were left out. */
  breaks: number[];
}

export function axisOf(spans: readonly Span[]): Axis {
  const stretches: { start: number; end: number; before: number }[] = [];
  for (const { start, end } of spans
    .filter(({ kind }) => kind === "turn")
    .sort((a, b) => a.start - b.start)) {
    const last = stretches.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else stretches.push({ start, end, before: last ? last.before + last.end - last.start : 0 });
  }
  return {
    breaks: stretches.slice(1).map(({ before }) => before),
    at: (time) => {
      const stretch = stretches.findLast(({ start }) => start <= time);
      return stretch ? stretch.before + Math.min(time, stretch.end) - stretch.start : 0;
    },
  };
}

const SECOND = 1000;
const STEPS = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map(
  (s) => s * SECOND,
);

/** Round times from zero, at most `most` of them, that are less than `length`. */
export function ticks(length: number, most: number): number[] {
  const hour = 3600 * SECOND;
  const step = STEPS.find((step) => step * most >= length) ?? Math.ceil(length / most / hour) * hour;
  return Array.from({ length: Math.ceil(length / step) }, (_, at) => at * step);
}
