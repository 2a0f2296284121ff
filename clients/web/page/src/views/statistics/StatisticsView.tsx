import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { api, call } from "../../api/client";
import type { GetStatsResponse, Stats, ToolStats } from "../../api/schema";
import { useParam } from "../../shell/address";
import { basename, cost, count, duration } from "../../text/units";
import { Empty, Loaded, Note, Page, Tabs } from "../../ui";
import { Figures, Warnings } from "../parts/Facts";
import { Bar, Columns, Panel, type Ranked, Ranking } from "./Charts";
import { type Measure, partsOf, periodsOf, sum } from "./series";
import { t } from "./strings";

const SPANS = ["7", "30", "90", "0"].map((id) => ({ id, label: t.days(Number(id)) }));
const MEASURES = (["tokens", "cost", "turns", "calls"] as const).map((id) => ({ id, label: t.measure[id] }));

function useStats(query: { days: number; model?: string; project?: string }) {
  return useQuery({
    queryKey: ["stats", query],
    queryFn: () => call(api.GET("/api/stats", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

function Tools({ tools }: { tools: ToolStats[] }) {
  const most = Math.max(...tools.map(({ calls }) => calls));
  if (tools.length === 0) return <p className="text-muted">{t.nothing}</p>;
  return (
    <div tabIndex={0} className="-mx-4 -mt-2 -mb-4 overflow-x-auto">
      <table className="table-plain [&_tr>:first-child]:pl-4 [&_tr>:last-child]:pr-4 [&_tr>:nth-child(n+2)]:text-right">
        <thead>
          <tr>
            {[t.tool, t.calls, t.failures, t.median, t.p95].map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody className="whitespace-nowrap">
          {tools
            .toSorted((a, b) => b.calls - a.calls)
            .map(({ tool, calls, failures, durations }) => (
              <tr key={tool}>
                <td className="w-3/5">
                  <div className="grid items-center gap-x-3 gap-y-1 sm:grid-cols-[11rem_1fr]">
                    <code title={tool} className="truncate text-xs max-sm:w-20">
                      {tool}
                    </code>
                    <Bar parts={[calls - failures, failures]} most={most} fills={["fill-teal", "fill-bad"]} />
                  </div>
                </td>
                <td>{count(calls)}</td>
                <td className={failures ? "text-bad" : "text-muted"}>{count(failures)}</td>
                <td>{durations?.count ? duration(durations.median_ms) : "–"}</td>
                <td>{durations?.count ? duration(durations.p95_ms) : "–"}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}

function Report({ total, days, models, projects, span }: GetStatsResponse & { total: Stats; span: number }) {
  const [chosen, choose] = useParam("measure");
  const measure: Measure = MEASURES.find(({ id }) => id === chosen)?.id ?? "tokens";
  const labels = measure === "tokens" ? t.tokenParts : [t.measure[measure]];
  const columns = periodsOf(days, span, Date.now()).map((period) => ({
    ...period,
    parts: labels.map((_, at) => sum(period.days.map((day) => partsOf(day, measure)[at] ?? 0))),
  }));
  const ranked =
    (name: (full: string) => string) =>
    (stats: Stats): Ranked => {
      const parts = partsOf(stats, measure);
      return {
        name: name(stats.name),
        title: stats.name,
        parts,
        text: measure === "cost" ? cost(stats.effort?.cost) : count(sum(parts)),
      };
    };
  const counted = (counts: Record<string, number>) =>
    Object.entries(counts).map(([name, n]) => ({
      name: t.names[name] ?? name,
      parts: [n],
      text: count(n),
      fills: [name.startsWith("allowed") ? "fill-good" : "fill-bad"],
    }));
  const { input_tokens = 0, cache_read_tokens = 0 } = total.effort?.usage ?? {};
  return (
    <>
      <Figures
        figures={[
          [t.measure.turns, count(total.turns)],
          [t.measure.calls, count(total.effort?.tool_calls ?? 0)],
          [t.measure.tokens, count(sum(partsOf(total, "tokens")))],
          [t.cached, `${Math.round((100 * cache_read_tokens) / (input_tokens || 1))}%`],
          [t.measure.cost, cost(total.effort?.cost)],
          [t.latency, duration(total.latency?.median_ms ?? 0)],
        ]}
      />
      <Panel
        title={t.overTime}
        aside={<Tabs label={t.measureLabel} tabs={MEASURES} value={measure} onChange={choose} />}
      >
        <Columns
          columns={columns}
          labels={labels}
          format={measure === "cost" ? cost : count}
          whole={measure !== "cost"}
        />
        {measure === "cost" && total.effort?.cost === null && <Note>{t.unpriced}</Note>}
      </Panel>
      <div className="grid gap-5 lg:grid-cols-2">
        <Panel title={t.models} aside={<span className="text-xs text-muted">{t.measure[measure]}</span>}>
          <Ranking rows={models.map(ranked(String))} />
        </Panel>
        <Panel title={t.projects} aside={<span className="text-xs text-muted">{t.measure[measure]}</span>}>
          <Ranking rows={projects.map(ranked(basename))} />
        </Panel>
      </div>
      <Panel title={t.tools}>
        <Tools tools={total.tools} />
      </Panel>
      <div className="grid gap-5 lg:grid-cols-2">
        <Panel title={t.permissions}>
          <Ranking rows={counted(total.permissions)} />
        </Panel>
        <Panel title={t.errors}>
          <Ranking rows={counted(total.errors)} />
        </Panel>
      </div>
    </>
  );
}

function Narrowing({ of, all, options }: { of: "model" | "project"; all: string; options?: Stats[] }) {
  const [chosen, choose] = useParam(of);
  const names = [...new Set([chosen, ...(options ?? []).map(({ name }) => name)])].filter(Boolean);
  if (names.length < 2 && !chosen) return null;
  return (
    <select
      aria-label={t[of]}
      className="field max-w-40"
      value={chosen}
      onChange={({ target }) => choose(target.value)}
    >
      <option value="">{all}</option>
      {names.map((name) => (
        <option key={name} value={name}>
          {of === "project" ? basename(name) : name}
        </option>
      ))}
    </select>
  );
}

export default function StatisticsView() {
  const [chosen, choose] = useParam("days");
  const span = SPANS.find(({ id }) => id === chosen)?.id ?? "30";
  const [days, [model], [project]] = [Number(span), useParam("model"), useParam("project")];
  const all = useStats({ days }).data;
  const query = useStats({ days, model: model || undefined, project: project || undefined });
  const actions = (
    <>
      <Narrowing of="project" all={t.allProjects} options={all?.projects} />
      <Narrowing of="model" all={t.allModels} options={all?.models} />
      <Tabs label={t.span} tabs={SPANS} value={span} onChange={choose} />
    </>
  );
  return (
    <Page title={t.title} about={t.about} actions={actions}>
      <Loaded query={query}>
        {(data) => (
          <>
            <Warnings warnings={data.warnings} />
            {data.total && data.days.length > 0 ? (
              <Report {...data} total={data.total} span={days} />
            ) : (
              <Empty icon={ChartColumn} title={t.none}>
                {t.noneAbout}
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
