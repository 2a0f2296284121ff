import { useMemo } from "react";
import { useParam } from "../../shell/address";
import type { SessionProps } from "../../shell/views";
import { Tabs } from "../../ui";
import { teamOf } from "../agents/team";
import { useFilesVersion } from "../diff/fetching";
import { FileBrowser } from "../files/FileBrowser";
import { useCalmLogs } from "../parts/calm";
import { Attempts, contestsOf } from "./Attempts";
import { Diffs } from "./Diffs";
import { GitStatus } from "./GitStatus";
import { ReviewBar, useReview } from "./Review";
import { t } from "./strings";

export default function ChangesView({ session }: SessionProps) {
  const logs = useCalmLogs();
  const team = useMemo(() => teamOf(session.id, logs), [session.id, logs]);
  const contests = contestsOf(team);
  const review = useReview(session.id);
  const version = useFilesVersion(session.id);
  const [chosen, choose] = useParam("tab");
  const tabs = (["diff", "attempts", "files", "git"] as const)
    .filter((id) => id !== "attempts" || contests.length > 0)
    .map((id) => ({ id, label: t.tab[id] }));
  const tab = tabs.find(({ id }) => id === chosen)?.id ?? "diff";
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex items-center justify-between gap-3 border-b px-3 py-2">
        <Tabs label={t.parts} tabs={tabs} value={tab} onChange={choose} />
        {tab === "diff" && <p className="truncate text-xs text-muted max-sm:hidden">{t.howToComment}</p>}
      </div>
      {tab === "diff" && <Diffs session={session} team={team} review={review} />}
      {tab === "attempts" && <Attempts contests={contests} />}
      {tab === "files" && <FileBrowser session={session.id} seq={version} />}
      {tab === "git" && <GitStatus session={session.id} />}
      <ReviewBar session={session} review={review} />
    </div>
  );
}
