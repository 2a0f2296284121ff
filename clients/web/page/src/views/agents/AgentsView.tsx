import { Network } from "lucide-react";
import { useEffect, useMemo, useReducer } from "react";
import { useParam } from "../../shell/address";
import type { SessionProps } from "../../shell/views";
import { cost, count, duration } from "../../text/units";
import { Empty } from "../../ui";
import { useCalmLogs } from "../parts/calm";
import { BESIDE, Details } from "../parts/Details";
import { Figures } from "../parts/Facts";
import { addCosts } from "./activity";
import { AgentDetails } from "./AgentDetails";
import { axisOf } from "./axis";
import { nameOf } from "./Standing";
import { t } from "./strings";
import { TaskGraph } from "./TaskGraph";
import { teamOf } from "./team";
import { Timeline } from "./Timeline";

function useNow(ticking: boolean): number {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now();
}

export default function AgentsView({ session }: SessionProps) {
  const logs = useCalmLogs();
  const team = useMemo(() => teamOf(session.id, logs), [session.id, logs]);
  const axis = useMemo(() => axisOf(team.flatMap(({ spans }) => spans)), [team]);
  const [chosen, onChoose] = useParam("task");
  const atWork = team.filter(({ stage }) => stage === "running" || stage === "waiting");
  const now = useNow(atWork.length > 0);
  if (!team[0]?.spans.length)
    return (
      <Empty icon={Network} title={t.none}>
        {t.noneAbout}
      </Empty>
    );

  const tasks = team.flatMap(({ task }) => task ?? []);
  const verdicts = tasks.map(({ end }) => end?.verdict).filter((it) => it === "pass" || it === "fail");
  const member = team.find(({ key }) => key === chosen);
  return (
    <div className={BESIDE}>
      <div className="relative min-h-0 min-w-0 flex-1 overflow-y-auto">
        <div className="flex flex-col gap-5 p-3 sm:p-5">
          <Figures
            figures={[
              [t.tasks, `${tasks.filter(({ end }) => end).length} / ${tasks.length}`],
              [t.running, atWork.length],
              [
                t.passed,
                verdicts.length > 0
                  ? `${verdicts.filter((it) => it === "pass").length} / ${verdicts.length}`
                  : "–",
              ],
              [t.time, duration(axis.at(now))],
              [t.tokens, count(team.reduce((sum, { tokens }) => sum + tokens, 0))],
              [t.cost, cost(team.map((it) => it.cost).reduce(addCosts))],
            ]}
          />
          <section aria-label={t.graph}>
            <h2 className="mb-2 font-semibold">{t.graph}</h2>
            {tasks.length > 0 ? (
              <TaskGraph {...{ team, chosen, onChoose }} />
            ) : (
              <p className="text-muted">{t.alone}</p>
            )}
          </section>
          <section aria-label={t.timeline}>
            <h2 className="mb-2 font-semibold">{t.timeline}</h2>
            <Timeline {...{ team, chosen, onChoose, axis, now }} />
          </section>
        </div>
      </div>
      {member && (
        <Details key={chosen} title={nameOf(member)} onClose={() => onChoose("")}>
          <AgentDetails member={member} team={team} root={session.id} now={now} />
        </Details>
      )}
    </div>
  );
}
