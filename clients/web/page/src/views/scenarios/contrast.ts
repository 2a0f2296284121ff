import type { Difference } from "../../api/schema";

export interface Contrast extends Difference {
  change?: "new" | "gone" | "changed";
}

/**
 * Where a run differs from an earlier one, whose side becomes `expected`. Each is known only by its
 * differences from the recording, so where it has none it is as the recording is.
 */
export function contrast(earlier: readonly Difference[], later: readonly Difference[]): Contrast[] {
  const placeOf = ({ kind, agent, subject, expected }: Difference) =>
    JSON.stringify([kind, agent, subject, expected]);
  const left = Map.groupBy(earlier, placeOf);
  const found = later.flatMap((difference): Contrast[] => {
    const alike = left.get(placeOf(difference)) ?? [];
    const same = alike.findIndex(({ actual }) => actual === difference.actual);
    const [before] = alike.splice(Math.max(0, same), 1);
    if (!before) return [{ ...difference, change: "new" }];
    return same < 0 ? [{ ...difference, expected: before.actual, change: "changed" }] : [];
  });
  const gone = [...left.values()]
    .flat()
    .map((it): Contrast => ({ ...it, expected: it.actual, actual: it.expected, change: "gone" }));
  return [...found, ...gone];
}
