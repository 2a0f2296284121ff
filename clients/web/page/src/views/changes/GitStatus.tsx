import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleCheck, GitBranch, RefreshCw } from "lucide-react";
import { api, call, of } from "../../api/client";
import type { GitChange } from "../../api/schema";
import { Badge, Empty, IconButton, Loaded, Note, type Tone } from "../../ui";
import { useFilesVersion } from "../diff/fetching";
import { t } from "./strings";

const TONES: Record<string, Tone> = { A: "good", "?": "good", D: "bad", U: "bad", M: "warn" };

function Changed({ changes, side }: { changes: GitChange[]; side: "staged" | "unstaged" }) {
  const own = changes.filter((change) => change[side]);
  if (own.length === 0) return null;
  return (
    <section>
      <h3 className="mb-1.5 text-xs font-medium text-muted">{t[side]}</h3>
      <ul className="card divide-y">
        {own.map((change) => (
          <li key={change.path} className="flex items-center gap-3 px-3 py-1.5">
            <span className="min-w-0 flex-1 font-mono text-xs wrap-anywhere">
              {change.from && `${change.from} → `}
              {change.path}
            </span>
            <Badge tone={TONES[change[side]]}>{t.git[change[side]] ?? change[side]}</Badge>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function GitStatus({ session }: { session: string }) {
  const query = useQuery({
    queryKey: ["git", session, useFilesVersion(session)],
    queryFn: () => call(api.GET("/api/sessions/{session}/git-status", of(session))),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ repository, branch, commit, upstream, ahead, behind, changes, truncated }) =>
        repository ? (
          <div className="relative min-h-0 flex-1 overflow-y-auto">
            <div className="mx-auto flex max-w-3xl flex-col gap-4 p-3 sm:p-5">
              <div className="flex flex-wrap items-center gap-2">
                <GitBranch className="text-muted" />
                <h2 className="text-base font-semibold wrap-anywhere">{branch || t.detached}</h2>
                <code className="text-xs text-muted">{commit.slice(0, 8)}</code>
                {upstream && <span className="text-muted">{t.upstream(upstream, ahead, behind)}</span>}
                <IconButton
                  className="ml-auto"
                  icon={RefreshCw}
                  label={t.refresh}
                  onClick={() => void query.refetch()}
                />
              </div>
              {changes.length === 0 && <Empty icon={CircleCheck} title={t.clean} />}
              <Changed changes={changes} side="staged" />
              <Changed changes={changes} side="unstaged" />
              {truncated && <Note>{t.truncated}</Note>}
            </div>
          </div>
        ) : (
          <Empty icon={GitBranch} title={t.noRepository}>
            {t.noRepositoryAbout}
          </Empty>
        )
      }
    </Loaded>
  );
}
