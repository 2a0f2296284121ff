import type { ReactNode } from "react";
import { exact } from "../../text/clean";
import { Note } from "../../ui";

/** Names and values. One with no value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-5 gap-y-1">
      {facts
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="text-muted">{name}</dt>
            <dd className="tabular-nums wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A row of headline numbers. */
export function Figures({ figures }: { figures: [string, ReactNode][] }) {
  return (
    <dl className="grid shrink-0 grid-cols-3 gap-px overflow-hidden rounded-lg border bg-line sm:auto-cols-fr sm:grid-flow-col sm:grid-cols-none">
      {figures.map(([name, value]) => (
        <div key={name} className="bg-raised px-3 py-2">
          <dt className="truncate text-xs text-muted">{name}</dt>
          <dd className="truncate text-base font-semibold tabular-nums">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Warnings({ warnings }: { warnings: readonly string[] }) {
  return warnings.length > 0 && <Note>{warnings.join("\n")}</Note>;
}

export function Paths({ paths }: { paths: readonly string[] }) {
  return (
    <ul
      tabIndex={0}
      className="max-h-48 overflow-y-auto rounded-lg border bg-sunken px-3 py-2 font-mono text-xs/5 wrap-anywhere"
    >
      {paths.map((path) => (
        <li key={path}>{exact(path)}</li>
      ))}
    </ul>
  );
}
