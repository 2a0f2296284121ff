import { useState } from "react";
import { api, call } from "../../api/client";
import type { AddGoalResponse } from "../../api/schema";
import { TOPIC } from "../../api/unattended";
import { Ask } from "../parts/Act";
import { Check } from "../parts/Fields";
import { ProjectPicker, useProject } from "../parts/Project";
import { t } from "./strings";
import { BudgetFields, CheckField, OtherFields, Prose, requestOf, useTerms } from "./Terms";

interface Props {
  onAdded: (added: AddGoalResponse) => void;
  onClose: () => void;
}

export function AddGoal({ onAdded, onClose }: Props) {
  const params = { query: useProject() };
  const [objective, setObjective] = useState("");
  const [patrol, setPatrol] = useState(false);
  const [terms, edit] = useTerms();
  const add = async () =>
    onAdded(await call(api.POST("/api/goals", { params, body: { objective, patrol, ...requestOf(terms) } })));
  return (
    <Ask title={t.newGoal} action={t.add} topic={TOPIC} run={add} onClose={onClose}>
      <Prose label={t.objective} value={objective} onChange={setObjective} />
      <ProjectPicker />
      <CheckField required value={terms} onChange={edit} />
      <p className="-mt-2 text-xs text-muted">{t.checkAbout}</p>
      <BudgetFields value={terms} onChange={edit} about={t.goalBudgetAbout} />
      <Check label={t.patrol} value={patrol} onChange={setPatrol} />
      <OtherFields value={terms} onChange={edit} />
    </Ask>
  );
}
