import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { api, call } from "../../api/client";
import type { OverridesInput, SandboxLevel } from "../../api/schema";
import { Confirm } from "../../ui";
import { t } from "./strings";

function Labelled({ label, about, children }: { label: string; about?: string; children: ReactNode }) {
  return (
    <label className="flex flex-col gap-1">
      <span className="font-medium">{label}</span>
      {children}
      {about && <span className="text-xs text-muted">{about}</span>}
    </label>
  );
}

interface Props {
  directory: string;
  /** The model in the settings. */
  usual: string;
  choices: OverridesInput;
  onChoose: (choices: OverridesInput) => void;
  onClose: () => void;
}

export function TurnOptions({ directory, usual, choices, onChoose, onClose }: Props) {
  const { model = "", sandbox = "unspecified", verify = "", best_of = 0 } = choices;
  const [edited, setEdited] = useState({ model, sandbox, verify, best_of });
  const edit = (change: Partial<typeof edited>) => setEdited({ ...edited, ...change });
  const list = useId();
  const { data } = useQuery({
    queryKey: ["model names", directory],
    queryFn: () => call(api.GET("/api/models", { params: { query: { directory } } })),
  });
  const apply = () => {
    onChoose({ ...edited, model: edited.model.trim(), best_of: edited.best_of > 1 ? edited.best_of : 0 });
    onClose();
  };
  return (
    <Confirm title={t.options} action={t.apply} onConfirm={apply} onClose={onClose}>
      <Labelled label={t.model}>
        <input
          list={list}
          value={edited.model}
          placeholder={usual || "PROVIDER/MODEL"}
          onChange={(event) => edit({ model: event.target.value })}
          className="field"
        />
      </Labelled>
      <datalist id={list}>
        {data?.models.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Labelled label={t.sandbox}>
        <select
          value={edited.sandbox}
          onChange={(event) => edit({ sandbox: event.target.value as SandboxLevel })}
          className="field"
        >
          {Object.entries(t.levels).map(([level, label]) => (
            <option key={level} value={level}>
              {label}
            </option>
          ))}
        </select>
      </Labelled>
      <Labelled label={t.verify} about={t.verifyAbout}>
        <input
          value={edited.verify}
          placeholder="make test"
          onChange={(event) => edit({ verify: event.target.value })}
          className="field font-mono"
        />
      </Labelled>
      <Labelled label={t.attempts} about={t.attemptsAbout}>
        <input
          type="number"
          min={1}
          value={edited.best_of || ""}
          placeholder="1"
          onChange={(event) => edit({ best_of: Number(event.target.value) })}
          className="field w-24"
        />
      </Labelled>
    </Confirm>
  );
}
