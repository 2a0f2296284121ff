import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { AddScheduleResponse } from "../../api/schema";
import { TOPIC } from "../../api/unattended";
import { Tabs } from "../../ui";
import { Ask } from "../parts/Act";
import { Field, Input } from "../parts/Fields";
import { ProjectPicker, useProject } from "../parts/Project";
import { t } from "./strings";
import { BudgetFields, CheckField, OtherFields, Prose, requestOf, useForm, useTerms } from "./Terms";

const KINDS = ["cron", "every", "at"] as const;
const SECONDS = { minutes: 60, hours: 3600, days: 86_400 };

interface Timing {
  kind: (typeof KINDS)[number];
  cron: string;
  count: string;
  unit: keyof typeof SECONDS;
  at: string;
  zone: string;
}

function timingOf({ kind, cron, count, unit, at, zone }: Timing) {
  if (kind === "every") return { every_s: Number(count) * SECONDS[unit] };
  return kind === "cron" ? { cron, time_zone: zone.trim() } : { at, time_zone: zone.trim() };
}

function When({ value, onChange }: { value: Timing; onChange: (change: Partial<Timing>) => void }) {
  const { kind, cron, count, unit, at, zone } = value;
  return (
    <>
      <Tabs
        label={t.when}
        tabs={KINDS.map((id) => ({ id, label: t.timings[id] }))}
        value={kind}
        onChange={(kind) => onChange({ kind })}
      />
      <div className="grid gap-3 *:min-w-0 sm:grid-cols-2">
        {kind === "cron" && (
          <Input
            required
            label={t.cron}
            placeholder="0 3 * * mon-fri"
            className="field font-mono"
            value={cron}
            onChange={(cron) => onChange({ cron })}
          />
        )}
        {kind === "at" && (
          <Input required label={t.at} type="datetime-local" value={at} onChange={(at) => onChange({ at })} />
        )}
        {kind === "every" ? (
          <>
            <Input
              required
              label={t.interval}
              type="number"
              min={1}
              value={count}
              onChange={(count) => onChange({ count })}
            />
            <Field label={t.unit}>
              <select
                className="field"
                value={unit}
                onChange={({ target }) => onChange({ unit: target.value as Timing["unit"] })}
              >
                {Object.entries(t.units).map(([unit, label]) => (
                  <option key={unit} value={unit}>
                    {label}
                  </option>
                ))}
              </select>
            </Field>
          </>
        ) : (
          <Input label={t.zone} value={zone} onChange={(zone) => onChange({ zone })} />
        )}
      </div>
    </>
  );
}

interface Props {
  onAdded: (added: AddScheduleResponse) => void;
  onClose: () => void;
}

export function AddSchedule({ onAdded, onClose }: Props) {
  const params = { query: useProject() };
  const [prompt, setPrompt] = useState("");
  const [chosen, choose] = useState({ name: "", parameters: {} as Record<string, string> });
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [timing, editTiming] = useForm<Timing>({
    kind: "cron",
    cron: "",
    count: "1",
    unit: "hours",
    at: "",
    zone,
  });
  const [terms, editTerms] = useTerms();
  const { data } = useQuery({
    queryKey: ["workflows to schedule", params],
    queryFn: () => call(api.GET("/api/workflows", { params })),
  });
  const workflows = data?.workflows.filter(({ needs_trust }) => !needs_trust) ?? [];
  const workflow = workflows.find(({ name }) => name === chosen.name);
  const add = async () => {
    const body = {
      ...(workflow ? { workflow: chosen } : { prompt }),
      ...timingOf(timing),
      ...requestOf(terms),
    };
    onAdded(await call(api.POST("/api/schedules", { params, body })));
  };
  return (
    <Ask title={t.newSchedule} action={t.add} topic={TOPIC} run={add} onClose={onClose}>
      {!workflow && <Prose label={t.prompt} value={prompt} onChange={setPrompt} />}
      {workflows.length > 0 && (
        <Field label={t.workflow}>
          <select
            className="field"
            value={workflow?.name ?? ""}
            onChange={({ target }) => choose({ name: target.value, parameters: {} })}
          >
            <option value="">{t.noWorkflow}</option>
            {workflows.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
      )}
      {workflow?.parameters.map((it) => (
        <Input
          key={it.name}
          label={it.name}
          placeholder={it.description}
          required={it.default === null}
          value={chosen.parameters[it.name] ?? it.default ?? ""}
          onChange={(value) => choose({ ...chosen, parameters: { ...chosen.parameters, [it.name]: value } })}
        />
      ))}
      <ProjectPicker />
      <When value={timing} onChange={editTiming} />
      <CheckField value={terms} onChange={editTerms} />
      <BudgetFields value={terms} onChange={editTerms} about={t.runBudgetAbout} />
      <OtherFields value={terms} onChange={editTerms} />
    </Ask>
  );
}
