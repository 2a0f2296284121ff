import { Link } from "wouter";
import { sessionPath } from "../../shell/address";
import { cost, duration } from "../../text/units";
import { Badge, Loaded } from "../../ui";
import { standingOf } from "../agents/Standing";
import { elapsed, type Member } from "../agents/team";
import { useDiff } from "../diff/fetching";
import { FileChanges, Tally } from "../diff/FileChanges";
import { Facts } from "../parts/Facts";
import { VerdictBadge } from "../parts/Verdicts";
import { MergeButton } from "./Merge";
import { t } from "./strings";

/** Each best-of-N turn's attempts, the newest turn first. */
export function contestsOf(team: Member[]): Member[][] {
  const attempts = team.filter(({ depth, task }) => depth === 1 && task?.terms.kind === "attempt");
  return [...Map.groupBy(attempts, ({ task }) => task?.turn).values()].reverse();
}

function Work({ member, session }: { member: Member; session: string }) {
  const diff = useDiff({ session, from: 0, to: 0 });
  const { end, offer } = member.task ?? {};
  return (
    <>
      <Facts
        facts={[
          [t.model, member.activity?.model],
          [
            t.size,
            diff.data && (
              <span className="flex items-center gap-2">
                {t.files(diff.data.length)}
                <Tally files={diff.data} />
              </span>
            ),
          ],
          [t.repairs, offer && String(offer.repairs)],
          [t.time, duration(elapsed(member, Date.now()))],
          [t.cost, cost(member.cost)],
          [
            t.evidence,
            end?.evidence && <span className="line-clamp-4 whitespace-pre-wrap">{end.evidence}</span>,
          ],
        ]}
      />
      <div className="flex h-7 items-center justify-between">
        <Link className="link" href={sessionPath(session)}>
          {t.transcript}
        </Link>
        {!!end?.branches.length && <MergeButton session={session} />}
      </div>
      <div className="flex min-w-0 flex-col gap-3">
        <Loaded query={diff}>{(files) => <FileChanges files={files} />}</Loaded>
      </div>
    </>
  );
}

function Attempt({ member }: { member: Member }) {
  const { tone, label } = standingOf(member);
  const end = member.task?.end;
  return (
    <article
      aria-label={member.name}
      className={`row-span-4 grid snap-start grid-cols-1 grid-rows-subgrid rounded-xl border bg-panel p-3 ${end?.outcome === "merged" ? "border-good" : ""}`}
    >
      <div className="flex items-center gap-1.5">
        <h3 className="min-w-0 flex-1 truncate text-base font-semibold">{member.name}</h3>
        {end && <VerdictBadge verdict={end.verdict} />}
        <Badge tone={tone}>{label}</Badge>
      </div>
      {member.session && <Work member={member} session={member.session} />}
    </article>
  );
}

export function Attempts({ contests }: { contests: Member[][] }) {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      {contests.map((attempts) => (
        <section key={attempts[0]?.key} className="p-3 sm:p-4">
          <h2 className="mb-3 truncate text-base font-semibold">
            {t.bestOf(attempts.length)}{" "}
            <span className="ml-1 text-sm font-normal text-muted">{attempts[0]?.title}</span>
          </h2>
          <div
            tabIndex={0}
            className="grid snap-x auto-cols-[minmax(min(21rem,88%),1fr)] grid-flow-col grid-rows-[auto_auto_auto_1fr] gap-3 overflow-x-auto"
          >
            {attempts.map((member) => (
              <Attempt key={member.key} member={member} />
            ))}
          </div>
        </section>
      ))}
    </div>
  );
}
