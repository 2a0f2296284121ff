// An item of the inbox that is not a question.
import { Check, X } from "lucide-react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import type { InboxItem } from "../../api/schema";
import { TOPIC, useGoals, useSchedules } from "../../api/unattended";
import { sessionPath } from "../../shell/address";
import { exact } from "../../text/clean";
import { ago, basename } from "../../text/units";
import { MergeButton } from "../changes/Merge";
import { MemoryDiff } from "../memory/MemoryDiff";
import { t as memory } from "../memory/strings";
import { Act } from "../parts/Act";
import { VerdictBadge } from "../parts/Verdicts";
import { GoalActions, ScheduleActions } from "./Actions";
import { Entry } from "./Parts";
import { t } from "./strings";

function OfGoal({ id }: InboxItem) {
  const goal = useGoals().data?.goals.find((it) => it.id === id);
  return goal && <GoalActions goal={goal} />;
}

function OfSchedule({ id }: InboxItem) {
  const schedule = useSchedules().data?.schedules.find((it) => it.id === id);
  return schedule && <ScheduleActions inInbox schedule={schedule} />;
}

function OfMemory({ id, directory }: InboxItem) {
  const params = { path: { id }, query: { directory: directory || undefined } };
  const reject = () => call(api.POST("/api/memory-candidates/{id}/reject", { params }));
  const accept = () => call(api.POST("/api/memory-candidates/{id}/accept", { params, body: {} }));
  return (
    <>
      <Act small look="quiet" icon={X} topic={TOPIC} run={reject}>
        {memory.reject}
      </Act>
      <Act small icon={Check} topic={TOPIC} run={accept}>
        {memory.accept}
      </Act>
    </>
  );
}

/** Where to learn more, the buttons, and the detail. */
function partsOf(item: InboxItem) {
  const { kind, id, directory, detail } = item;
  switch (kind) {
    case "goal":
      return { href: `/goals?id=${id}`, actions: <OfGoal {...item} />, reason: detail };
    case "schedule":
      return { href: `/schedules?id=${id}`, actions: <OfSchedule {...item} />, reason: detail };
    case "memory":
      return {
        href: directory ? `/memory?project=${encodeURIComponent(directory)}` : "/memory",
        actions: <OfMemory {...item} />,
        body: <MemoryDiff diff={detail} />,
      };
    default:
      return {
        href: sessionPath(id, "changes"),
        actions: <MergeButton session={id} />,
        fact: <code className="text-xs">{exact(detail)}</code>,
      };
  }
}

export function InboxRow({ item, now }: { item: InboxItem; now: number }) {
  const { id, title, verdict, time, directory } = item;
  const { href, actions, fact, reason, body } = partsOf(item);
  return (
    <Entry
      title={
        <Link href={href} className="self-start py-1 font-semibold hover:underline">
          {title || id}
        </Link>
      }
      facts={
        <>
          {verdict !== "unknown" && <VerdictBadge verdict={verdict} />}
          <span title={directory}>{directory ? basename(directory) : t.allProjects}</span>
          <span>{ago(time, now)}</span>
          {fact}
        </>
      }
      reason={reason}
      actions={actions}
    >
      {body}
    </Entry>
  );
}
