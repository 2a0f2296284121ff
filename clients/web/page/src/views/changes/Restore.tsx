import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, of } from "../../api/client";
import type { UndoScope } from "../../api/schema";
import { ErrorNote, Loading, Note, Tabs, toast } from "../../ui";
import { Ask } from "../parts/Act";
import { Paths, Warnings } from "../parts/Facts";
import { Check } from "../parts/Fields";
import { t } from "./strings";

/** A checkpoint to return to, with zero for the start of the last turn. */
export type Aim = number | "redo";

const SCOPES = (["unspecified", "files", "conversation"] as const).map((id) => ({ id, label: t.scope[id] }));

/** Shows what an undo or a redo would do, and then does it. */
export function Restore({ session, aim, onClose }: { session: string; aim: Aim; onClose: () => void }) {
  const [scope, setScope] = useState<UndoScope>("unspecified");
  const [keep_clashes, setKeep] = useState(false);
  const restore = async (dry_run: boolean) => {
    const body = { dry_run, keep_clashes };
    const { restoration } = await (aim === "redo"
      ? call(api.POST("/api/sessions/{session}/redo", { ...of(session), body }))
      : call(
          api.POST("/api/sessions/{session}/undo", { ...of(session), body: { ...body, to: aim, scope } }),
        ));
    if (!restoration || (!dry_run && !restoration.applied)) throw new Error(t.notRestored);
    return restoration;
  };
  const {
    data: plan,
    error,
    refetch,
  } = useQuery({ queryKey: ["restore", session, aim, scope], queryFn: () => restore(true), gcTime: 0 });
  const run = async () => {
    const { paths } = await restore(false).catch((error: Error) => {
      // A clash may be newer than the plan on the screen.
      void refetch();
      throw error;
    });
    toast(t.restored(paths.length));
  };
  const action = aim === "redo" ? t.redo : t.undo;
  return (
    <Ask
      title={aim === "redo" ? t.redoTitle : aim ? t.returnTitle(aim) : t.undoTurn}
      action={action}
      topic="git"
      run={run}
      onClose={onClose}
    >
      {aim !== "redo" && <Tabs label={t.takeBack} tabs={SCOPES} value={scope} onChange={setScope} />}
      {error ? <ErrorNote error={error} /> : !plan && <Loading />}
      {plan && (
        <>
          <p>
            {t.willRestore(plan.paths.length)} {plan.conversation && t.conversationMoves}
          </p>
          {plan.paths.length > 0 && <Paths paths={plan.paths} />}
          {plan.clashes.length > 0 && (
            <>
              <Note>{t.clashes}</Note>
              <Paths paths={plan.clashes} />
              <Check label={t.keepClashes} value={keep_clashes} onChange={setKeep} />
            </>
          )}
          <Warnings warnings={plan.warnings} />
        </>
      )}
    </Ask>
  );
}
