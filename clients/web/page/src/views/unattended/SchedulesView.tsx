import { CalendarClock, Plus } from "lucide-react";
import { useState } from "react";
import type { AddScheduleResponse, Outlook, Schedule, ScheduleState } from "../../api/schema";
import { useMayChange, useSchedule, useSchedules } from "../../api/unattended";
import { useParam } from "../../shell/address";
import { basename, moment } from "../../text/units";
import { Badge, Button, Empty, Loaded, Page, StateIcon, type Tone } from "../../ui";
import { Facts, Warnings } from "../parts/Facts";
import { Rows } from "../parts/Rows";
import { ScheduleActions } from "./Actions";
import { AddSchedule } from "./AddSchedule";
import { beyondTitle, Countdown, Entry, Opener, Prospects, Runs, Words } from "./Parts";
import { t } from "./strings";
import { termsOf, whatOf, whenOf } from "./wording";

const TONES: Record<ScheduleState, Tone> = {
  unspecified: "neutral",
  waiting: "good",
  running: "accent",
  held: "warn",
  paused: "neutral",
  finished: "neutral",
};

function Whole({ id }: { id: string }) {
  return (
    <Loaded query={useSchedule(id)}>
      {({ schedule }) =>
        schedule && (
          <div className="mt-2 mb-1 flex flex-col gap-4">
            <Facts facts={[[t.nextRun, schedule.next && moment(schedule.next)], ...termsOf(schedule)]} />
            <Words title={t.prompt} text={beyondTitle(schedule.prompt)} />
            <Runs title={t.runs} name={t.run} runs={schedule.runs} />
          </div>
        )
      }
    </Loaded>
  );
}

export default function SchedulesView() {
  const [query, mayChange] = [useSchedules(), useMayChange()];
  const [open, setOpen] = useParam("id");
  const [adding, setAdding] = useState(false);
  const [outlook, setOutlook] = useState<Outlook>();
  const onAdded = (added: AddScheduleResponse) => setOutlook(added.outlook);

  const row = (schedule: Schedule) => {
    const { id, state, reason, next, directory, runs } = schedule;
    return (
      <Entry
        key={id}
        title={
          <Opener text={whatOf(schedule)} open={id === open} onClick={() => setOpen(id === open ? "" : id)} />
        }
        facts={
          <>
            <Badge tone={TONES[state]}>{t.scheduleState[state]}</Badge>
            <span title={directory}>{basename(directory)}</span>
            <span className={schedule.cron && "font-mono text-xs"}>{whenOf(schedule)}</span>
            {next && <Countdown time={next} words={t.runsIn} />}
            {runs[0]?.ended && (
              <span className="flex items-center gap-1.5">
                {t.lastRun}
                <StateIcon state={runs[0].state} />
              </span>
            )}
          </>
        }
        reason={reason}
        actions={<ScheduleActions schedule={schedule} />}
      >
        {id === open && <Whole id={id} />}
      </Entry>
    );
  };
  const add = mayChange && (
    <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
      {t.newSchedule}
    </Button>
  );
  return (
    <Page title={t.schedules} about={t.schedulesAbout} actions={add}>
      <Prospects outlook={outlook} />
      <Loaded query={query}>
        {({ schedules, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            {schedules.length > 0 ? (
              <Rows>{schedules.map(row)}</Rows>
            ) : (
              <Empty icon={CalendarClock} title={t.noSchedules}>
                {t.noSchedulesAbout}
              </Empty>
            )}
          </>
        )}
      </Loaded>
      {adding && <AddSchedule onAdded={onAdded} onClose={() => setAdding(false)} />}
    </Page>
  );
}
