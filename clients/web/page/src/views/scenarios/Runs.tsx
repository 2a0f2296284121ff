import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import type { ScenarioRun } from "../../api/schema";
import { sessionPath } from "../../shell/address";
import { duration, moment } from "../../text/units";
import { Badge, Loaded, languageOf, TINT } from "../../ui";
import { Lines } from "../diff/Lines";
import { compare } from "../diff/patch";
import { Warnings } from "../parts/Facts";
import { Portions } from "../parts/Portions";
import { useProject } from "../parts/Project";
import { type Contrast, contrast } from "./contrast";
import { t } from "./strings";

export const verdictOf = ({ passed, differing }: ScenarioRun): string =>
  passed ? t.same : t.differing(differing);

function Differing({
  difference: { kind, agent, subject, expected, actual, session, seq, change },
}: {
  difference: Contrast;
}) {
  const { lines } = useMemo(() => {
    // Where neither text ends its last line, that is no difference and needs no remark.
    const end = expected?.endsWith("\n") || actual?.endsWith("\n") ? "" : "\n";
    return compare(subject, expected && expected + end, actual && actual + end);
  }, [subject, expected, actual]);
  return (
    <div role="group" aria-label={subject} className="card overflow-clip">
      <p className="flex flex-wrap items-center gap-2 border-b bg-sunken px-3 py-1.5 text-xs">
        <Badge>{t.kind[kind]}</Badge>
        <code className="font-medium">{subject}</code>
        <span className="flex-1 text-muted">{agent}</span>
        {change && <Badge tone={change === "gone" ? "good" : "warn"}>{t.change[change]}</Badge>}
        {seq > 0 && (
          <Link className="link" href={sessionPath(session, "inspector", { seq })}>
            {t.inspect}
          </Link>
        )}
      </p>
      <Lines lines={lines} language={kind === "event" ? "json" : languageOf(subject)} />
    </div>
  );
}

function Run({ run, others }: { run: ScenarioRun; others: ScenarioRun[] }) {
  const [against, setAgainst] = useState(0);
  const other = others.find(({ number }) => number === against);
  const differences = other ? contrast(other.differences, run.differences) : run.differences;
  const isCut = [run, other].some((it) => it && it.differing > it.differences.length);
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        <h3 className="font-semibold">{t.runNumber(run.number)}</h3>
        <span className="text-muted">
          {[moment(run.started), duration(run.duration_ms), `stell ${run.version}`].join(" · ")}
        </span>
        {run.session && (
          <Link className="link" href={sessionPath(run.session)}>
            {t.openSession}
          </Link>
        )}
        {others.length > 0 && (
          <label className="flex items-center gap-2 text-muted sm:ml-auto">
            {t.against}
            <select
              className="field text-ink"
              value={against}
              onChange={({ target }) => setAgainst(Number(target.value))}
            >
              <option value={0}>{t.recording}</option>
              {others.map(({ number }) => (
                <option key={number} value={number}>
                  {t.runNumber(number)}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
      <Warnings warnings={[...run.warnings, ...(isCut ? [t.cut(100)] : [])]} />
      <p className="text-muted">
        {differences.length === 0 ? t.noDifference : other ? t.legendOfRuns(other.number) : t.legend}
      </p>
      <Portions items={differences} size={10}>
        {(shown) => shown.map((it, at) => <Differing key={at} difference={it} />)}
      </Portions>
    </>
  );
}

/** A scenario's history, and what differed in one run of it. */
export function Runs({ name }: { name: string }) {
  const params = { path: { name }, query: useProject() };
  const query = useQuery({
    queryKey: ["scenarios", "runs", params],
    queryFn: () => call(api.GET("/api/scenarios/{name}/runs", { params })),
  });
  const [chosen, choose] = useState(0);
  return (
    <div className="-mx-4 mt-1.5 -mb-2.5 flex flex-col gap-3 border-t bg-panel p-4">
      <Loaded query={query}>
        {({ runs }) => {
          const run = runs.find(({ number }) => number === chosen) ?? runs[0];
          if (!run) return <p className="text-muted">{t.noRuns}</p>;
          return (
            <>
              <div role="group" aria-label={t.history} className="flex flex-wrap items-center gap-1">
                <span className="mr-2 text-muted">{t.history}</span>
                {runs.toReversed().map((it) => (
                  <button
                    key={it.number}
                    type="button"
                    aria-label={`${t.runNumber(it.number)}: ${verdictOf(it)}`}
                    aria-pressed={it === run}
                    title={verdictOf(it)}
                    onClick={() => choose(it === runs[0] ? 0 : it.number)}
                    className={`h-7 min-w-7 rounded-md px-1.5 text-xs font-medium tabular-nums aria-pressed:inset-ring-2 ${TINT[it.passed ? "good" : "bad"]}`}
                  >
                    {it.passed ? "✓" : "✕"} {it.number}
                  </button>
                ))}
              </div>
              <Run key={run.number} run={run} others={runs.filter((it) => it !== run)} />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}
