import { Plus, Target } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { AddGoalResponse, Goal, GoalState, Outlook } from "../../api/schema";
import { useGoal, useGoals, useMayChange } from "../../api/unattended";
import { sessionPath, useParam } from "../../shell/address";
import { printed } from "../../text/clean";
import { basename } from "../../text/units";
import { Badge, Button, Code, Empty, Loaded, Page, type Tone } from "../../ui";
import { Topic } from "../parts/Details";
import { Facts, Warnings } from "../parts/Facts";
import { Rows } from "../parts/Rows";
import { GoalActions } from "./Actions";
import { AddGoal } from "./AddGoal";
import { beyondTitle, Countdown, Entry, Opener, Prospects, Runs, Words } from "./Parts";
import { t } from "./strings";
import { amountOf, shareOf, termsOf } from "./wording";

const TONES: Record<GoalState, Tone> = {
  unspecified: "neutral",
  checking: "accent",
  thinking: "accent",
  waiting: "neutral",
  patrolling: "good",
  held: "warn",
  paused: "warn",
  done: "good",
};

function Spending({ goal }: { goal: Goal }) {
  const percent = Math.floor(shareOf(goal) * 100);
  return (
    <span className="flex items-center gap-1.5">
      <span aria-hidden className="h-1.5 w-12 overflow-clip rounded-full bg-hover">
        <span
          className={`block h-full ${percent < 75 ? "bg-accent" : "bg-warn"}`}
          style={{ width: `${percent}%` }}
        />
      </span>
      {t.share(percent)}
    </span>
  );
}

function Whole({ id }: { id: string }) {
  return (
    <Loaded query={useGoal(id)}>
      {({ goal }) =>
        goal && (
          <div className="mt-2 mb-1 flex flex-col gap-4">
            <Facts
              facts={[
                [t.failures, goal.failures],
                [t.patrols, goal.patrol && t.patrolsAbout],
                [t.spent, amountOf(goal.spent_tokens, goal.spent_cost)],
                ...termsOf(goal),
              ]}
            />
            <Words title={t.objective} text={beyondTitle(goal.objective)} />
            {goal.evidence && (
              <Topic title={t.lastCheck}>
                <Code wrap text={printed(goal.evidence).trimEnd()} className="max-h-64" />
              </Topic>
            )}
            <Words title={t.openTasks} text={goal.open_tasks.map((task) => `○ ${task}`).join("\n")} />
            <Words title={t.notes} text={goal.notes} />
            <Runs title={t.rounds} name={t.round} runs={goal.rounds} />
          </div>
        )
      }
    </Loaded>
  );
}

export default function GoalsView() {
  const [query, mayChange] = [useGoals(), useMayChange()];
  const [open, setOpen] = useParam("id");
  const [adding, setAdding] = useState(false);
  const [outlook, setOutlook] = useState<Outlook>();
  const onAdded = (added: AddGoalResponse) => {
    setOutlook(added.outlook);
    setOpen(added.goal?.id ?? "");
  };

  const row = (goal: Goal) => {
    const { id, state, reason, objective, next, directory, session, rounds } = goal;
    return (
      <Entry
        key={id}
        title={<Opener text={objective} open={id === open} onClick={() => setOpen(id === open ? "" : id)} />}
        facts={
          <>
            <Badge tone={TONES[state]}>{t.goalState[state]}</Badge>
            <span title={directory}>{basename(directory)}</span>
            {rounds[0] && <span>{t.roundCount(rounds[0].number)}</span>}
            <Spending goal={goal} />
            {next && <Countdown time={next} words={t.checksIn} />}
            {session && (
              <Link className="link -my-0.5 py-0.5" href={sessionPath(session)}>
                {t.session}
              </Link>
            )}
          </>
        }
        reason={reason}
        actions={<GoalActions goal={goal} />}
      >
        {id === open && <Whole id={id} />}
      </Entry>
    );
  };
  const add = mayChange && (
    <Button look="primary" icon={Plus} onClick={() => setAdding(true)}>
      {t.newGoal}
    </Button>
  );
  return (
    <Page title={t.goals} about={t.goalsAbout} actions={add}>
      <Prospects outlook={outlook} />
      <Loaded query={query}>
        {({ goals, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            {goals.length > 0 ? (
              <Rows>{goals.map(row)}</Rows>
            ) : (
              <Empty icon={Target} title={t.noGoals}>
                {t.noGoalsAbout}
              </Empty>
            )}
          </>
        )}
      </Loaded>
      {adding && <AddGoal onAdded={onAdded} onClose={() => setAdding(false)} />}
    </Page>
  );
}
