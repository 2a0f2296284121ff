import type { TaskOutcome, Verdict } from "../../api/schema";
import { Badge, type Tone } from "../../ui";
import { t } from "./strings";

const VERDICTS: Record<Verdict, Tone> = {
  unspecified: "neutral",
  pass: "good",
  fail: "bad",
  blocked: "warn",
  unknown: "neutral",
};

export const OUTCOMES: Record<TaskOutcome, Tone> = {
  unspecified: "neutral",
  merged: "good",
  unchanged: "good",
  conflict: "warn",
  refused: "warn",
  failed: "bad",
  cancelled: "neutral",
  rejected: "bad",
  skipped: "neutral",
  discarded: "neutral",
  passed_over: "neutral",
};

/** In every language it is the word that agents and the command line use. */
export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  if (verdict === "unspecified") return null;
  return (
    <Badge tone={VERDICTS[verdict]} title={t.verdict[verdict]}>
      {verdict.toUpperCase()}
    </Badge>
  );
}

export function OutcomeBadge({ outcome }: { outcome: TaskOutcome }) {
  return <Badge tone={OUTCOMES[outcome]}>{t.outcome[outcome]}</Badge>;
}
