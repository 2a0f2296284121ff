import { FileText } from "lucide-react";
import { useMemo } from "react";
import { useEvents } from "../../api/tree";
import { Empty, Loaded } from "../../ui";
import { historyOf, type Step } from "../changes/history";
import { useCheckpoints, useDiff } from "../diff/fetching";
import { FileChanges } from "../diff/FileChanges";
import { t } from "./strings";

function Change({ session, step: { from, id, summary } }: { session: string; step: Step }) {
  return (
    <div className="relative min-h-0 min-w-0 flex-1 overflow-y-auto">
      <div className="flex flex-col gap-2 p-3">
        <h2 className="truncate text-muted">{t.lastChange(summary)}</h2>
        <Loaded query={useDiff({ session, from, to: id })}>{(files) => <FileChanges files={files} />}</Loaded>
      </div>
    </div>
  );
}

/** The diff that led to a checkpoint, if the agent made it. */
export function LastChange({ session, checkpoint }: { session: string; checkpoint: number }) {
  const [events, listed] = [useEvents(session), useCheckpoints(session).data];
  const steps = useMemo(
    () => historyOf(events, listed?.checkpoints ?? []).turns.flatMap((turn) => turn.steps),
    [events, listed],
  );
  const step = steps.find(({ id }) => id === checkpoint);
  return step ? (
    <Change key={step.id} session={session} step={step} />
  ) : (
    <Empty icon={FileText} title={t.choose}>
      {t.chooseAbout}
    </Empty>
  );
}
