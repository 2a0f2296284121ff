import { Square } from "lucide-react";
import { Link } from "wouter";
import { api, call, of } from "../../api/client";
import type { VerifyCompleted } from "../../api/schema";
import { sessionPath } from "../../shell/address";
import { printed } from "../../text/clean";
import { cost, count, duration } from "../../text/units";
import { Badge, Code, Markdown, Note } from "../../ui";
import { Act } from "../parts/Act";
import { Topic } from "../parts/Details";
import { Facts, Paths } from "../parts/Facts";
import { Fold } from "../parts/Fold";
import { VerdictBadge } from "../parts/Verdicts";
import { Pictures } from "../transcript/Pictures";
import { standingOf } from "./Standing";
import { t } from "./strings";
import { elapsed, type Member } from "./team";

function CheckResult({ check }: { check: VerifyCompleted }) {
  return (
    <Fold
      summary={
        <>
          <VerdictBadge verdict={check.verdict} />
          <code className="min-w-0 flex-1 truncate text-xs">{check.command}</code>
          <span className="text-xs text-muted">
            {check.exit_status ? t.exit(check.exit_status) : duration(check.duration_ms)}
          </span>
        </>
      }
    >
      <Code wrap text={`$ ${check.command}\n${printed(check.output) || t.silent}`} className="max-h-72" />
    </Fold>
  );
}

interface Props {
  member: Member;
  team: Member[];
  /** The session whose view this is. */
  root: string;
  now: number;
}

export function AgentDetails({ member, team, root, now }: Props) {
  const { task, activity, session, stage } = member;
  const { end, terms } = task ?? {};
  const { tone, label } = standingOf(member);
  const isAtWork = stage !== "ended" && stage !== "idle";
  const needs = terms?.depends_on.length ? team.filter(({ key }) => member.after.includes(key)) : [];
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
        <span className="mr-auto flex gap-1.5">
          <Badge tone={tone}>{label}</Badge>
          {end && <VerdictBadge verdict={end.verdict} />}
        </span>
        {session && (
          <>
            <Link className="link" href={sessionPath(session)}>
              {t.transcript}
            </Link>
            <Link className="link" href={sessionPath(root, "changes", task && { agent: session })}>
              {t.changes}
            </Link>
            <Link className="link" href={sessionPath(root, "inspector", { agent: session })}>
              {t.events}
            </Link>
          </>
        )}
        {session && isAtWork && (
          <>
            <Link className="link" href={sessionPath(session, "terminal")}>
              {t.terminal}
            </Link>
            {activity?.hasBrowsed && (
              <Link className="link" href={sessionPath(session, "browser")}>
                {t.browser}
              </Link>
            )}
            <Act
              small
              look="danger"
              icon={Square}
              topic="sessions"
              run={() => call(api.POST("/api/sessions/{session}/cancel", of(session)))}
            >
              {t.stop}
            </Act>
          </>
        )}
      </div>
      <Facts
        facts={[
          [t.role, terms?.role?.name],
          [t.model, activity?.model],
          [t.after, needs.map(({ name }) => name).join(", ")],
          [t.time, activity && duration(elapsed(member, now))],
          [t.calls, activity && count(activity.calls)],
          [t.tokens, activity && count(member.tokens)],
          [t.cost, activity && cost(member.cost)],
          [t.branches, end?.branches.join(", ")],
        ]}
      />
      {terms && (
        <Topic title={t.prompt}>
          <p className="whitespace-pre-wrap wrap-anywhere">{terms.prompt}</p>
        </Topic>
      )}
      {end?.evidence && (
        <Topic title={t.evidence}>
          <Code wrap text={printed(end.evidence)} className="max-h-72" />
        </Topic>
      )}
      {activity && activity.screenshots.length > 0 && (
        <Topic title={t.screenshots}>
          <Pictures images={activity.screenshots} alt={t.screenshot} />
        </Topic>
      )}
      {end?.note && <Note>{end.note}</Note>}
      {activity?.checks.length ? (
        <Topic title={t.checks}>
          {activity.checks.map((check, at) => (
            <CheckResult key={at} check={check} />
          ))}
        </Topic>
      ) : (
        terms?.verify && (
          <Topic title={t.checks}>
            <Code wrap text={terms.verify} language="bash" />
          </Topic>
        )
      )}
      {end?.report && (
        <Topic title={t.report}>
          <Markdown text={end.report} />
        </Topic>
      )}
      {(["conflicts", "paths"] as const).map(
        (list) =>
          end &&
          end[list].length > 0 && (
            <Topic key={list} title={t[list]}>
              <Paths paths={end[list]} />
            </Topic>
          ),
      )}
    </>
  );
}
