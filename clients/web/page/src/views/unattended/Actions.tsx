// The buttons of a schedule and of a goal, in their own views and in the inbox.
import { Check, Pause, Play, RotateCw, Zap } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Goal, Schedule } from "../../api/schema";
import { byId, TOPIC, useMayChange } from "../../api/unattended";
import { Button } from "../../ui";
import { Act, Ask } from "../parts/Act";
import { Remove } from "./Parts";
import { t } from "./strings";
import { type Budget, BudgetFields, limitsOf, useForm } from "./Terms";
import { amountOf, shareOf } from "./wording";

const SMALL = { small: true, topic: TOPIC };

/** `inInbox` adds the button that takes a failed run out of there. */
export function ScheduleActions({ schedule, inInbox }: { schedule: Schedule; inInbox?: boolean }) {
  const { id, state, runs } = schedule;
  const pause = () => call(api.POST("/api/schedules/{id}/pause", byId(id)));
  const resume = () => call(api.POST("/api/schedules/{id}/resume", byId(id)));
  const run = () => call(api.POST("/api/schedules/{id}/runs", byId(id)));
  if (!useMayChange()) return null;
  return (
    <>
      {inInbox && state !== "held" && (
        // Either call does that, and this one changes nothing else.
        <Act {...SMALL} icon={Check} run={state === "paused" ? pause : resume}>
          {t.dismiss}
        </Act>
      )}
      <Act {...SMALL} icon={Zap} disabled={runs[0]?.ended === null} run={run}>
        {t.runNow}
      </Act>
      {state === "held" && (
        <Act {...SMALL} icon={Play} run={resume}>
          {t.resume}
        </Act>
      )}
      {state !== "finished" && (
        <Act {...SMALL} icon={state === "paused" ? Play : Pause} run={state === "paused" ? resume : pause}>
          {state === "paused" ? t.resume : t.pause}
        </Act>
      )}
      <Remove title={t.removeSchedule} run={() => call(api.DELETE("/api/schedules/{id}", byId(id)))}>
        {t.removeScheduleAbout}
      </Remove>
    </>
  );
}

const resumeGoal = (id: string, budget?: Budget) =>
  call(api.POST("/api/goals/{id}/resume", { ...byId(id), body: budget ? limitsOf(budget) : {} }));

function NewBudget({ goal, onClose }: { goal: Goal; onClose: () => void }) {
  const { id, overrides, spent_tokens, spent_cost } = goal;
  const [budget, edit] = useForm<Budget>({
    tokens: String(overrides?.max_tokens || ""),
    cost: String(overrides?.max_cost || ""),
  });
  return (
    <Ask
      title={t.newBudget}
      action={t.resume}
      topic={TOPIC}
      run={() => resumeGoal(id, budget)}
      onClose={onClose}
    >
      <BudgetFields
        value={budget}
        onChange={edit}
        about={t.newBudgetAbout(amountOf(spent_tokens, spent_cost))}
      />
    </Ask>
  );
}

export function GoalActions({ goal }: { goal: Goal }) {
  const { id, state, next } = goal;
  const [raising, setRaising] = useState(false);
  const isStopped = state === "paused" || state === "held";
  if (!useMayChange()) return null;
  return (
    <>
      {isStopped && shareOf(goal) >= 1 ? (
        <Button small icon={Play} onClick={() => setRaising(true)}>
          {t.resume}
        </Button>
      ) : (
        (isStopped || next) && (
          <Act {...SMALL} icon={isStopped ? Play : RotateCw} run={() => resumeGoal(id)}>
            {isStopped ? t.resume : t.checkNow}
          </Act>
        )
      )}
      {state !== "paused" && state !== "done" && (
        <Act
          {...SMALL}
          icon={Pause}
          title={t.pauseGoalAbout}
          run={() => call(api.POST("/api/goals/{id}/pause", byId(id)))}
        >
          {t.pause}
        </Act>
      )}
      <Remove title={t.removeGoal} run={() => call(api.DELETE("/api/goals/{id}", byId(id)))}>
        {t.removeGoalAbout}
      </Remove>
      {raising && <NewBudget goal={goal} onClose={() => setRaising(false)} />}
    </>
  );
}
