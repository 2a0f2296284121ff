import { useQuery } from "@tanstack/react-query";
import { GitMerge } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, call, of } from "../../api/client";
import { sessionPath } from "../../shell/address";
import { Button, ErrorNote, Loading, toast } from "../../ui";
import { Ask } from "../parts/Act";
import { Paths, Warnings } from "../parts/Facts";
import { Check } from "../parts/Fields";
import { t } from "./strings";

function MergeDialog({ session, onClose }: { session: string; onClose: () => void }) {
  const [force, setForce] = useState(false);
  const [, go] = useLocation();
  const merge = (body: { dry_run?: boolean; force: boolean }) =>
    call(api.POST("/api/sessions/{session}/merge", { ...of(session), body }));
  // With `force` the plan lists the objections, where otherwise it would fail on them.
  const { data: plan, error } = useQuery({
    queryKey: ["merge", session],
    queryFn: () => merge({ dry_run: true, force: true }),
    gcTime: 0,
  });
  const run = async () => {
    const merged = await merge({ force });
    toast([t.merged(merged.paths.length), ...merged.warnings].join("\n"));
    if (merged.session) go(sessionPath(merged.session, "changes"));
  };
  return (
    <Ask title={t.mergeTitle} action={t.merge} topic="git" run={run} onClose={onClose}>
      {error ? <ErrorNote error={error} /> : !plan && <Loading />}
      {plan && (
        <>
          <p>{t.willMerge(plan.paths.length)}</p>
          {plan.paths.length > 0 && <Paths paths={plan.paths} />}
          <Warnings warnings={plan.warnings} />
          {plan.warnings.length > 0 && <Check label={t.force} value={force} onChange={setForce} />}
        </>
      )}
    </Ask>
  );
}

/** Brings work that is on a branch into the user's files. */
export function MergeButton({ session }: { session: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small icon={GitMerge} onClick={() => setOpen(true)}>
        {t.merge}
      </Button>
      {open && <MergeDialog session={session} onClose={() => setOpen(false)} />}
    </>
  );
}
