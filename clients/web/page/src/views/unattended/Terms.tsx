// The fields that a new schedule, a new goal and the forge share.
import { useState } from "react";
import type { Mode, OverridesInput } from "../../api/schema";
import { t as choices } from "../composer/strings";
import { Check, Field, Input } from "../parts/Fields";
import { Fold } from "../parts/Fold";
import { t } from "./strings";

/** As it is typed. What is empty is left to the supervisor. */
export interface Budget {
  tokens: string;
  cost: string;
}

export interface Terms extends Budget {
  verify: string;
  inPlace: boolean;
  model: string;
  mode: Mode;
  questionMinutes: string;
}

interface Props<T> {
  value: T;
  onChange: (change: Partial<T>) => void;
}

export function useForm<T>(start: T): [T, (change: Partial<T>) => void] {
  const [form, setForm] = useState(start);
  return [form, (change) => setForm((before) => ({ ...before, ...change }))];
}

export const useTerms = () =>
  useForm<Terms>({
    tokens: "",
    cost: "",
    verify: "",
    inPlace: false,
    model: "",
    mode: "unspecified",
    questionMinutes: "",
  });

export const limitsOf = ({ tokens, cost }: Budget) => ({
  max_tokens: Number(tokens),
  max_cost: Number(cost),
});

export function requestOf(terms: Terms) {
  const { verify, model, mode, inPlace, questionMinutes } = terms;
  const overrides: OverridesInput = { ...limitsOf(terms), verify: verify.trim(), model: model.trim(), mode };
  return { overrides, in_place: inPlace, question_timeout_s: Number(questionMinutes) * 60 };
}

export function Prose({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <Field label={label}>
      <textarea
        required
        rows={3}
        className="field"
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </Field>
  );
}

export function BudgetFields({ value, onChange, about }: Props<Budget> & { about: string }) {
  return (
    <>
      <div className="grid grid-cols-2 gap-3 *:min-w-0">
        <Input
          label={t.maxTokens}
          type="number"
          min={1}
          value={value.tokens}
          onChange={(tokens) => onChange({ tokens })}
        />
        <Input
          label={t.maxCost}
          type="number"
          min={0.0001}
          step="any"
          value={value.cost}
          onChange={(cost) => onChange({ cost })}
        />
      </div>
      <p className="-mt-2 text-xs text-muted">{about}</p>
    </>
  );
}

export function CheckField({ value, onChange, required }: Props<Terms> & { required?: boolean }) {
  return (
    <Input
      label={choices.verify}
      required={required}
      placeholder="make test"
      className="field font-mono"
      value={value.verify}
      onChange={(verify) => onChange({ verify })}
    />
  );
}

export function ModelFields({ value, onChange }: Props<Terms>) {
  return (
    <>
      <Input
        label={choices.model}
        placeholder="PROVIDER/MODEL"
        value={value.model}
        onChange={(model) => onChange({ model })}
      />
      <Field label={choices.mode}>
        <select
          className="field"
          value={value.mode}
          onChange={({ target }) => onChange({ mode: target.value as Mode })}
        >
          {Object.entries(choices.modes).map(([mode, label]) => (
            <option key={mode} value={mode}>
              {label}
            </option>
          ))}
        </select>
      </Field>
    </>
  );
}

export function OtherFields({ value, onChange }: Props<Terms>) {
  return (
    <>
      <Check label={t.inPlace} value={value.inPlace} onChange={(inPlace) => onChange({ inPlace })} />
      <Fold summary={t.moreTerms}>
        <ModelFields value={value} onChange={onChange} />
        <Input
          label={t.questionMinutes}
          type="number"
          min={1}
          placeholder="60"
          value={value.questionMinutes}
          onChange={(questionMinutes) => onChange({ questionMinutes })}
        />
      </Fold>
    </>
  );
}
