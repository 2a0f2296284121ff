import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleSlash,
  CircleX,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { Tone } from "../../ui";
import { t as shared } from "../parts/strings";
import { OUTCOMES } from "../parts/Verdicts";
import { t } from "./strings";
import type { Member, Stage } from "./team";

export interface Standing {
  tone: Tone;
  icon: LucideIcon;
  label: string;
}

const ENDS: Record<Tone, LucideIcon> = {
  good: CircleCheck,
  bad: CircleX,
  warn: CircleAlert,
  neutral: CircleSlash,
  accent: Circle,
};
const STAGES: Record<Stage, [Tone, LucideIcon]> = {
  pending: ["neutral", CircleDashed],
  running: ["accent", LoaderCircle],
  waiting: ["warn", Hand],
  idle: ["neutral", Circle],
  ended: ["neutral", Circle],
};
const INKS: Record<Tone, string> = {
  good: "text-good",
  bad: "text-bad",
  warn: "text-warn",
  neutral: "text-muted",
  accent: "text-accent",
};

export function standingOf({ stage, task }: Member): Standing {
  const outcome = stage === "ended" ? task?.end?.outcome : undefined;
  if (outcome)
    return { tone: OUTCOMES[outcome], icon: ENDS[OUTCOMES[outcome]], label: shared.outcome[outcome] };
  return { tone: STAGES[stage][0], icon: STAGES[stage][1], label: t.stage[stage] };
}

export const nameOf = ({ name }: Member): string => name || shared.main;

/** It does not spin: a hundred that did would keep the browser painting. */
export function StandingIcon({ tone, icon: Icon, label }: Standing) {
  return <Icon role="img" aria-label={label} className={`size-3.5 ${INKS[tone]}`} />;
}
