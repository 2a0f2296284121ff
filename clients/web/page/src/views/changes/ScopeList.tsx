import { Fragment } from "react";
import { StandingIcon, standingOf } from "../agents/Standing";
import { rove } from "../parts/roving";
import type { Scope } from "./scopes";
import { t } from "./strings";

interface Props {
  scopes: Scope[];
  chosen: Scope;
  onChoose: (scope: Scope) => void;
}

const keyOf = ({ kind, id }: Scope) => `${kind} ${id}`;

/** A column on a wide screen, and a menu on a narrow one. */
export function ScopeList({ scopes, chosen, onChoose }: Props) {
  const firstAgent = scopes.find(({ kind }) => kind === "agent");
  return (
    <>
      <select
        aria-label={t.scopes}
        className="field mx-3 mt-3 mb-1 lg:hidden"
        value={keyOf(chosen)}
        onChange={({ target }) => onChoose(scopes[target.selectedIndex] ?? chosen)}
      >
        {scopes.map((scope) => (
          <option key={keyOf(scope)} value={keyOf(scope)}>
            {scope.kind === "checkpoint" && "\u2003"}
            {[scope.name, scope.about].filter(Boolean).join(": ")}
          </option>
        ))}
      </select>
      <nav
        aria-label={t.scopes}
        onKeyDown={rove}
        className="relative w-64 shrink-0 overflow-y-auto border-r p-2 max-lg:hidden"
      >
        {scopes.map((scope) => (
          <Fragment key={keyOf(scope)}>
            {scope === firstAgent && (
              <h2 className="mt-4 mb-1 px-2 text-xs font-medium text-muted">{t.subagents}</h2>
            )}
            <div
              className={
                scope.kind === "checkpoint" ? "ml-3 border-l pl-1" : scope.kind === "turn" ? "mt-2" : ""
              }
            >
              <button
                type="button"
                data-rove
                tabIndex={scope === chosen ? 0 : -1}
                aria-current={scope === chosen}
                title={scope.about}
                onClick={() => onChoose(scope)}
                className="flex h-7 w-full items-center gap-1.5 rounded-md px-2 text-left hover:bg-hover aria-[current=true]:bg-accent-soft aria-[current=true]:text-accent"
              >
                {scope.member && <StandingIcon {...standingOf(scope.member)} />}
                {scope.kind !== "checkpoint" && (
                  <span className="max-w-40 shrink-0 truncate font-medium">{scope.name}</span>
                )}
                <span className={`truncate text-xs text-muted ${scope.undone ? "line-through" : ""}`}>
                  {scope.about || (scope.kind === "checkpoint" && scope.name)}
                </span>
                {scope.undone && <span className="sr-only">{t.undone}</span>}
              </button>
            </div>
          </Fragment>
        ))}
      </nav>
    </>
  );
}
