import { Circle, CircleCheck, CircleSlash, CircleX, Hand, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { SessionState } from "../api/schema";
import { t } from "./strings";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export const TINT: Record<Tone, string> = {
  neutral: "bg-hover text-muted",
  accent: "bg-accent-soft text-accent",
  good: "bg-good-soft text-good",
  warn: "bg-warn-soft text-warn",
  bad: "bg-bad-soft text-bad",
};

export function Badge({
  tone = "neutral",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}) {
  return (
    <span
      title={title}
      className={`inline-flex h-5 shrink-0 items-center gap-1 rounded px-1.5 text-xs font-medium whitespace-nowrap ${TINT[tone]}`}
    >
      {children}
    </span>
  );
}

const STATES: Record<SessionState, [Tone, LucideIcon, string]> = {
  unspecified: ["neutral", Circle, "text-muted"],
  new: ["neutral", Circle, "text-muted"],
  running: ["accent", LoaderCircle, "animate-spin text-accent"],
  waiting: ["warn", Hand, "text-warn"],
  completed: ["good", CircleCheck, "text-good"],
  failed: ["bad", CircleX, "text-bad"],
  cancelled: ["neutral", CircleSlash, "text-muted"],
};

export function StateBadge({ state }: { state: SessionState }) {
  return <Badge tone={STATES[state][0]}>{t.state[state]}</Badge>;
}

export function StateIcon({ state }: { state: SessionState }) {
  const [, Icon, look] = STATES[state];
  return <Icon role="img" aria-label={t.state[state]} className={`size-3.5 ${look}`} />;
}
