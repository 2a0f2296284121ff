import { History, Pause, Play, StepBack, StepForward } from "lucide-react";
import { memo, useDeferredValue, useEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import { useEvents } from "../../api/tree";
import { sessionPath, useParam } from "../../shell/address";
import type { SessionProps } from "../../shell/views";
import { clock } from "../../text/units";
import { Empty, IconButton, Tabs } from "../../ui";
import { FileBrowser } from "../files/FileBrowser";
import { gist } from "../inspector/events";
import { Conversation } from "../transcript/Conversation";
import { LastChange } from "./LastChange";
import { type Step, stepAt, stepsOf } from "./steps";
import { t } from "./strings";

const STEP_MS = 700;
const MARKS = [
  ["prompt", "stroke-accent", "bg-accent", t.prompt],
  ["files", "stroke-good", "bg-good", t.change],
] as const;
const PANES = (["conversation", "files"] as const).map((id) => ({ id, label: t[id] }));

const Marks = memo(function Marks({ steps }: { steps: Step[] }) {
  return (
    // The margins are half of the slider's thumb.
    <svg
      aria-hidden
      viewBox={`0 0 ${Math.max(1, steps.length - 1)} 1`}
      preserveAspectRatio="none"
      className="mx-2 h-1.5 w-[calc(100%-1rem)] overflow-visible"
    >
      {MARKS.map(([kind, stroke]) => (
        <path
          key={kind}
          className={stroke}
          strokeWidth={2}
          vectorEffect="non-scaling-stroke"
          d={steps.map(({ mark }, at) => (mark === kind ? `M${at} 0v1` : "")).join("")}
        />
      ))}
    </svg>
  );
});

export default function ReplayView({ session }: SessionProps) {
  const events = useEvents(session.id);
  const steps = useMemo(() => stepsOf(events), [events]);
  const [linked] = useParam("seq");
  const [index, setIndex] = useState(() => Math.max(0, stepAt(steps, Number(linked) || 0)));
  const [wantsPlay, setPlay] = useState(false);
  const [pane, setPane] = useState<"conversation" | "files">("conversation");
  const last = steps.length - 1;
  const playing = wantsPlay && index < last;
  useEffect(() => {
    if (!playing) return;
    const timer = setTimeout(() => setIndex(index + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, index]);

  // The slider keeps up with the hand, and the rest follows as fast as it can.
  const [step, shown] = [steps[index], steps[useDeferredValue(index)]];
  const [length, checkpoint] = [shown?.length ?? 0, shown?.checkpoint ?? 0];
  const conversation = useMemo(
    () => <Conversation session={session.id} events={events.slice(0, length)} />,
    [session.id, events, length],
  );
  if (!step)
    return (
      <Empty icon={History} title={t.none}>
        {t.noneAbout}
      </Empty>
    );

  const go = (to: number) => {
    setPlay(false);
    setIndex(Math.max(0, Math.min(to, last)));
  };
  const toggle = () => {
    if (index === last) setIndex(0);
    setPlay(!playing);
  };
  const side = (id: typeof pane) =>
    `flex min-h-0 min-w-0 flex-1 flex-col ${pane === id ? "" : "max-lg:hidden"}`;
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="border-b px-3 py-2 lg:hidden">
        <Tabs label={t.panes} tabs={PANES} value={pane} onChange={setPane} />
      </div>
      <div className="flex min-h-0 flex-1">
        <div className={side("conversation")}>{conversation}</div>
        <div className={`${side("files")} lg:flex-[1.3] lg:border-l`}>
          <FileBrowser session={session.id} seq={checkpoint}>
            <LastChange session={session.id} checkpoint={checkpoint} />
          </FileBrowser>
        </div>
      </div>
      <div className="flex shrink-0 flex-col gap-1 border-t bg-panel px-3 py-2">
        <div className="flex items-center gap-1">
          <IconButton icon={StepBack} label={t.back} onClick={() => go(index - 1)} />
          <IconButton
            look="primary"
            icon={playing ? Pause : Play}
            label={playing ? t.pause : t.play}
            onClick={toggle}
          />
          <IconButton icon={StepForward} label={t.forward} onClick={() => go(index + 1)} />
          <div className="mx-2 flex min-w-0 flex-1 flex-col pb-1.5">
            <Marks steps={steps} />
            <input
              type="range"
              aria-label={t.position}
              aria-valuetext={`${t.step(index + 1, steps.length)}: ${step.event.type}`}
              max={last}
              value={index}
              onChange={({ target }) => go(target.valueAsNumber)}
              className="h-6 w-full"
            />
          </div>
        </div>
        <div className="flex items-center gap-3 px-1 text-xs whitespace-nowrap text-muted">
          <span className="font-medium text-ink tabular-nums">{t.step(index + 1, steps.length)}</span>
          <span className="tabular-nums max-sm:hidden">{clock(step.event.time)}</span>
          <Link
            className="link font-mono"
            title={t.inspect}
            href={sessionPath(session.id, "inspector", { seq: step.event.seq ?? 0 })}
          >
            {step.event.type}
          </Link>
          <span className="min-w-0 flex-1 truncate">{gist(step.event)}</span>
          {MARKS.map(([kind, , fill, label]) => (
            <span key={kind} className="flex items-center gap-1.5 max-lg:hidden">
              <span className={`h-2.5 w-0.5 ${fill}`} />
              {label}
            </span>
          ))}
        </div>
      </div>
    </div>
  );
}
