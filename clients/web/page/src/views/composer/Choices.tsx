import { useQuery } from "@tanstack/react-query";
import { ChevronDown } from "lucide-react";
import { api, call } from "../../api/client";
import type { Mode, OverridesInput } from "../../api/schema";
import { Badge, Button } from "../../ui";
import { t } from "./strings";

const MODES: Mode[] = ["plan", "ask", "accept_edits", "auto", "bypass"];

export interface Usual {
  model: string;
  mode: Mode;
}

/** The model and the mode that the settings give a turn in this folder. */
export function useUsual(directory: string): Usual | undefined {
  const queryFn = async (): Promise<Usual> => {
    const { settings } = await call(api.GET("/api/settings", { params: { query: { directory } } }));
    const value = (key: string) => settings.find((setting) => setting.key === key)?.value.slice(1, -1) ?? "";
    return {
      model: value("model"),
      mode: MODES.find((mode) => mode === value("mode").replace("-", "_")) ?? "unspecified",
    };
  };
  return useQuery({ queryKey: ["usual", directory], queryFn }).data;
}

interface Props {
  choices: OverridesInput;
  usual?: Usual;
  onMode: (mode: Mode) => void;
  onOptions: () => void;
}

/** What the next turn will run with. */
export function Choices({ choices, usual, onMode, onOptions }: Props) {
  const { sandbox = "unspecified", mode: chosen = "unspecified", verify, best_of } = choices;
  const mode = chosen === "unspecified" ? (usual?.mode ?? chosen) : chosen;
  const model = choices.model || usual?.model;
  return (
    <>
      <span
        className={`relative flex h-7 shrink-0 items-center gap-1 rounded-md px-2 text-xs font-medium hover:bg-hover has-focus-visible:outline-2 has-focus-visible:outline-accent ${mode === "bypass" ? "text-warn" : "text-muted"}`}
      >
        <span aria-hidden>{t.modes[mode]}</span>
        <ChevronDown className="size-3" />
        <select
          aria-label={t.mode}
          title={t.mode}
          value={mode}
          onChange={(event) => onMode(event.target.value as Mode)}
          className="absolute inset-0 w-full cursor-pointer bg-raised text-ink opacity-0"
        >
          {(mode === "unspecified" ? [mode, ...MODES] : MODES).map((each) => (
            <option key={each} value={each}>
              {t.modes[each]}
            </option>
          ))}
        </select>
      </span>
      <Button
        small
        look="quiet"
        title={t.options}
        onClick={onOptions}
        className="min-w-0 shrink! overflow-hidden"
      >
        <span className="truncate">{model || (usual ? t.chooseModel : t.model)}</span>
        {sandbox !== "unspecified" && (
          <Badge tone={sandbox === "unrestricted" || sandbox === "full_access" ? "warn" : "neutral"}>
            {t.levels[sandbox]}
          </Badge>
        )}
        {verify && <Badge title={verify}>{t.verify}</Badge>}
        {best_of ? <Badge>{t.bestOf(best_of)}</Badge> : null}
        <ChevronDown className="size-3" />
      </Button>
    </>
  );
}
