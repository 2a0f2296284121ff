import { expect, test } from "vitest";
import type { Stats } from "../../api/schema";
import { levels, partsOf, periodsOf } from "./series";

const NOW = Date.parse("2027-01-02T23:59:00Z");
const days = (...names: string[]) => names.map((name) => ({ name }) as Stats);

test("quiet days have a place in the chart", () => {
  const periods = periodsOf(days("2026-12-31", "2027-01-02"), 4, NOW);
  expect(periods.map(({ first, days }) => [first, days.length])).toEqual([
    ["2026-12-30", 0],
    ["2026-12-31", 1],
    ["2027-01-01", 0],
    ["2027-01-02", 1],
  ]);
});

test("years are drawn in at most a hundred periods, and no day is lost", () => {
  const all = days("2023-03-01", "2025-06-30", "2027-01-02");
  const periods = periodsOf(all, 0, NOW);
  expect(periods.length).toBeLessThanOrEqual(100);
  expect(periods.flatMap(({ days }) => days)).toEqual(all);
});

test("cached tokens are not counted twice", () => {
  const stats = {
    effort: { usage: { input_tokens: 100, cache_read_tokens: 70, output_tokens: 5 } },
  } as Stats;
  expect(partsOf(stats, "tokens")).toEqual([30, 70, 5]);
});

test("an axis has round levels that reach the highest value", () => {
  expect(levels(1700, true)).toEqual([0, 500, 1000, 1500, 2000]);
  expect(levels(1, true)).toEqual([0, 1]);
  expect(levels(0.35, false)).toEqual([0, 0.1, 0.2, 0.3, 0.4]);
});
