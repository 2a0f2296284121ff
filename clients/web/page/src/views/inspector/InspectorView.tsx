import { SearchX, TriangleAlert } from "lucide-react";
import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { Link } from "wouter";
import type { Event } from "../../api/schema";
import { sessionPath, useParam } from "../../shell/address";
import type { SessionProps } from "../../shell/views";
import { moment } from "../../text/units";
import { Button, Code, Empty } from "../../ui";
import { useCalmLogs } from "../parts/calm";
import { BESIDE, Details } from "../parts/Details";
import { Fold } from "../parts/Fold";
import { t as shared } from "../parts/strings";
import { CallDetails } from "./CallDetails";
import { DOTS, EventList } from "./EventList";
import { callOf, CATEGORIES, categoryOf, select } from "./events";
import { RequestDetails } from "./RequestDetails";
import { t } from "./strings";

function Chip({
  pressed,
  onClick,
  children,
}: {
  pressed: boolean;
  onClick: () => void;
  children: ReactNode;
}) {
  return (
    <button
      type="button"
      aria-pressed={pressed}
      onClick={onClick}
      className="flex h-7 shrink-0 items-center gap-1.5 rounded-full border px-2.5 text-xs font-medium text-muted hover:bg-hover aria-pressed:border-accent aria-pressed:bg-accent-soft aria-pressed:text-accent"
    >
      {children}
    </button>
  );
}

function EventDetails({ event, log, agent }: { event: Event; log: readonly Event[]; agent: string }) {
  const call = callOf(log, event);
  const isRequest = categoryOf(event) === "model";
  return (
    <>
      <p className="flex flex-wrap justify-between gap-x-3 text-muted">
        {agent} · #{event.seq} · {moment(event.time)}
        <Link className="link" href={sessionPath(event.session, "replay", { seq: event.seq ?? 0 })}>
          {t.replay}
        </Link>
      </p>
      {call && <CallDetails call={call} />}
      {isRequest && <RequestDetails event={event} log={log} />}
      <Fold open={!call && !isRequest} summary={t.raw}>
        <Code wrap text={JSON.stringify(event, null, 2)} language="json" />
      </Fold>
    </>
  );
}

export default function InspectorView({ session }: SessionProps) {
  const logs = useCalmLogs();
  const [agent, setAgent] = useParam("agent");
  const [kinds, setKinds] = useParam("kinds");
  const [trouble, setTrouble] = useParam("problems");
  const [typed, setTyped] = useState("");
  // Not in the address, which browsers let a page rewrite only so often, since an arrow key may be held down.
  const [linked] = useParam("seq");
  const [chosen, setChosen] = useState(() => logs.get(session.id)?.find(({ seq }) => seq === Number(linked)));
  const search = useDeferredValue(typed);
  const categories = useMemo(() => kinds.split(",").filter(Boolean), [kinds]);
  const events = useMemo(
    () => select(logs, { agent, categories, trouble: !!trouble, search }),
    [logs, agent, categories, trouble, search],
  );

  const nameOf = (id: string) => {
    const first = logs.get(id)?.[0];
    return first?.type === "session.created" && first.data.parent
      ? first.data.name || first.data.title
      : shared.main;
  };
  const toggle = (id: string) =>
    setKinds((categories.includes(id) ? categories.filter((it) => it !== id) : [...categories, id]).join());
  const clear = () => [setAgent, setKinds, setTrouble, setTyped].forEach((set) => set(""));
  return (
    <div className={BESIDE}>
      <div className="flex min-h-0 min-w-0 flex-1 flex-col">
        <div className={`flex flex-col gap-2 border-b px-3 py-2 ${chosen ? "max-lg:hidden" : ""}`}>
          <div className="flex items-center gap-2">
            <input
              type="search"
              aria-label={t.search}
              placeholder={t.search}
              className="field flex-1"
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
            {logs.size > 1 && (
              <select
                aria-label={t.agent}
                className="field max-w-2/5"
                value={agent}
                onChange={({ target }) => setAgent(target.value)}
              >
                <option value="">{t.allAgents}</option>
                {[...logs.keys()].map((id) => (
                  <option key={id} value={id}>
                    {nameOf(id)}
                  </option>
                ))}
              </select>
            )}
            <span className="shrink-0 px-1 text-xs text-muted tabular-nums max-sm:hidden">
              {t.events(events.length)}
            </span>
          </div>
          <div role="group" aria-label={t.kinds} className="flex gap-1.5 overflow-x-auto md:flex-wrap">
            <Chip pressed={!!trouble} onClick={() => setTrouble(trouble ? "" : "only")}>
              <TriangleAlert className="size-3.5 text-bad" />
              {t.trouble}
            </Chip>
            {CATEGORIES.map((id) => (
              <Chip key={id} pressed={categories.includes(id)} onClick={() => toggle(id)}>
                <span className={`size-1.5 rounded-full ${DOTS[id]}`} />
                {t.category[id]}
              </Chip>
            ))}
          </div>
        </div>
        {events.length > 0 ? (
          <EventList
            events={events}
            nameOf={logs.size > 1 && !agent ? nameOf : undefined}
            chosen={chosen}
            onChoose={setChosen}
          />
        ) : (
          <Empty icon={SearchX} title={t.none} action={<Button onClick={clear}>{t.clear}</Button>} />
        )}
      </div>
      {chosen && (
        <Details
          key={`${chosen.session} ${chosen.seq}`}
          title={chosen.type}
          onClose={() => setChosen(undefined)}
        >
          <EventDetails event={chosen} log={logs.get(chosen.session) ?? []} agent={nameOf(chosen.session)} />
        </Details>
      )}
    </div>
  );
}
