import { ChevronUp, Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import type { PlanStep } from "../../api/schema";
import { t } from "./strings";

const MARKS = {
  unspecified: [Circle, "text-muted"],
  pending: [Circle, "text-muted"],
  in_progress: [CircleDot, "text-accent"],
  completed: [CircleCheck, "text-good"],
} as const;

/** The agent's plan: the step that it is at, which opens to all of them. */
export function Checklist({ steps }: { steps: PlanStep[] }) {
  const done = steps.filter(({ status }) => status === "completed").length;
  const current =
    steps.find(({ status }) => status === "in_progress") ??
    steps.find(({ status }) => status !== "completed");
  return (
    <details className="group/plan shrink-0 rounded-lg border bg-sunken">
      <summary className="flex h-8 list-none items-center gap-2 rounded-lg px-3">
        <ListChecks className="size-3.5 text-muted" />
        <span className="shrink-0 font-medium">{t.plan}</span>
        <span className="text-muted tabular-nums">
          {done}/{steps.length}
        </span>
        <span className="flex-1 truncate text-muted">{current?.text}</span>
        <ChevronUp className="size-3.5 text-muted group-open/plan:rotate-180" />
      </summary>
      <ol tabIndex={0} className="max-h-48 overflow-y-auto px-3 pb-2">
        {steps.map(({ text, status }, index) => {
          const [Mark, look] = MARKS[status];
          return (
            <li
              key={index}
              className={`flex gap-2 py-0.5 wrap-anywhere ${status === "completed" ? "text-muted" : ""}`}
            >
              <Mark role="img" aria-label={t.steps[status]} className={`mt-0.75 size-3.5 ${look}`} />
              {text}
            </li>
          );
        })}
      </ol>
    </details>
  );
}
