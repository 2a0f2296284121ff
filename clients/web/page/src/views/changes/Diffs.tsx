import { FileCheck, Redo2, Undo2 } from "lucide-react";
import { useMemo, useState } from "react";
import { useSearchParams } from "wouter";
import type { Checkpoint, Session } from "../../api/schema";
import { isBusy } from "../../api/sessions";
import { useEvents } from "../../api/tree";
import { Badge, Button, Empty, Loaded } from "../../ui";
import type { Member } from "../agents/team";
import { useCheckpoints, useDiff } from "../diff/fetching";
import { FileChanges, Tally } from "../diff/FileChanges";
import { OutcomeBadge, VerdictBadge } from "../parts/Verdicts";
import { historyOf } from "./history";
import { MergeButton } from "./Merge";
import { type Aim, Restore } from "./Restore";
import type { Review } from "./Review";
import { ScopeList } from "./ScopeList";
import { type Scope, scopesOf } from "./scopes";
import { t } from "./strings";

interface Props {
  session: Session;
  team: Member[];
  review: Review;
}

function Chosen({ session, team, review, checkpoints }: Props & { checkpoints: Checkpoint[] }) {
  const events = useEvents(session.id);
  const history = useMemo(() => historyOf(events, checkpoints), [events, checkpoints]);
  const scopes = scopesOf(session.id, history, team);
  const [params, setParams] = useSearchParams();
  const scope = scopes.find(({ kind, id }) => params.get(kind) === id) ?? scopes[0];
  const choose = ({ kind, id }: Scope) => setParams(id ? { [kind]: id } : {}, { replace: true });
  const diff = useDiff(scope);
  const [aim, setAim] = useState<Aim>();

  const end = scope.member?.task?.end;
  const canRestore = !session.parent && !scope.member;
  const isForge = events[0]?.type === "session.created" && events[0].data.forge;
  const canMerge = scope.member
    ? end && end.branches.length > 0
    : !isForge && (session.checkout || session.parent);
  const isLastTurn = scope.kind === "turn" && !scope.undone && scope.id === String(history.turns.at(-1)?.seq);
  const undoesTurn = scope.kind === "all" || isLastTurn;
  const restoring = { small: true, disabled: isBusy(session), title: isBusy(session) ? t.busy : undefined };
  return (
    <div className="flex min-h-0 flex-1 flex-col lg:flex-row">
      <ScopeList scopes={scopes} chosen={scope} onChoose={choose} />
      <div key={`${scope.kind} ${scope.id}`} className="relative min-h-0 min-w-0 flex-1 overflow-y-auto">
        <div className="flex min-h-full flex-col gap-3 p-3 sm:p-4">
          <div className="flex flex-wrap items-center gap-2">
            <h2 className="text-base font-semibold max-lg:sr-only">{scope.name}</h2>
            {scope.undone && <Badge>{t.undone}</Badge>}
            {end && <OutcomeBadge outcome={end.outcome} />}
            {end && <VerdictBadge verdict={end.verdict} />}
            {diff.data && <span className="text-muted">{t.files(diff.data.length)}</span>}
            <Tally files={diff.data ?? []} />
            <span className="ml-auto flex flex-wrap gap-2">
              {canMerge && !!diff.data?.length && <MergeButton session={scope.session} />}
              {canRestore && history.canRedo && (
                <Button icon={Redo2} {...restoring} onClick={() => setAim("redo")}>
                  {t.redo}
                </Button>
              )}
              {canRestore && (!undoesTurn || scopes.some(({ undone }) => undone === false)) && (
                <Button icon={Undo2} {...restoring} onClick={() => setAim(undoesTurn ? 0 : scope.to)}>
                  {undoesTurn ? t.undoTurn : t.returnHere}
                </Button>
              )}
            </span>
          </div>
          {scope.about && <p className="-mt-1 truncate text-muted max-lg:hidden">{scope.about}</p>}
          <Loaded query={diff}>
            {(files) =>
              files.length > 0 ? (
                <FileChanges files={files} remarks={(path) => review.on(scope.member?.name ?? "", path)} />
              ) : (
                <Empty icon={FileCheck} title={t.none}>
                  {t.noneAbout}
                </Empty>
              )
            }
          </Loaded>
        </div>
      </div>
      {aim !== undefined && <Restore session={session.id} aim={aim} onClose={() => setAim(undefined)} />}
    </div>
  );
}

/** The diff of the whole session, or of one turn, checkpoint or subagent. */
export function Diffs(props: Props) {
  const query = useCheckpoints(props.session.id);
  return (
    <Loaded query={query}>{({ checkpoints }) => <Chosen {...props} checkpoints={checkpoints} />}</Loaded>
  );
}
