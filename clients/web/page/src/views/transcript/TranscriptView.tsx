import { useQuery } from "@tanstack/react-query";
import { Hand, LoaderCircle } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { api, call, of } from "../../api/client";
import { lineage, sessions, useQuestions } from "../../api/sessions";
import { useEvents } from "../../api/tree";
import { useMayChange } from "../../api/unattended";
import { useNow } from "../../shell/clock";
import type { SessionProps } from "../../shell/views";
import { duration } from "../../text/units";
import { toast } from "../../ui";
import { QuestionCard } from "../approvals/QuestionCard";
import { nameOf } from "../approvals/wording";
import { Composer } from "../composer/Composer";
import { t as packages } from "../packages/strings";
import { triedBy } from "../packages/Trial";
import { Checklist } from "./Checklist";
import { ContextMeter } from "./ContextMeter";
import { Conversation } from "./Conversation";
import { useInherited } from "./inherited";
import { type Activity, statusOf } from "./status";
import { t } from "./strings";

function checking(command: string): string {
  const server = triedBy(command);
  return server ? packages.trying(server) : t.checking(command);
}

function Doing({ activity, since, asks }: { activity: Activity; since: string; asks: boolean }) {
  const elapsed = useNow(1000) - Date.parse(since);
  const words =
    activity.kind === "delayed"
      ? activity.reason
      : activity.kind === "checking"
        ? checking(activity.command)
        : t[activity.kind];
  return (
    <p className={`mt-1 flex gap-2 py-1 ${asks || activity.kind === "delayed" ? "text-warn" : "text-muted"}`}>
      {asks ? (
        <Hand className="mt-0.75 size-3.5" />
      ) : (
        <LoaderCircle className="mt-0.75 size-3.5 animate-spin text-accent" />
      )}
      <span className="min-w-0 wrap-anywhere">{asks ? t.waiting : words}</span>
      {!asks && elapsed >= 10_000 && (
        <span className="shrink-0 text-muted tabular-nums">{duration(elapsed)}</span>
      )}
    </p>
  );
}

/** A teammate takes messages between its turns, and any other subagent only while it works. */
function useIsTeammate({ id, parent }: SessionProps["session"]): boolean {
  const queryFn = async () => {
    const { tasks } = await call(api.GET("/api/sessions/{session}/tasks", of(parent ?? "")));
    return tasks.some(({ session, kind }) => session === id && kind === "teammate");
  };
  return useQuery({ queryKey: ["is teammate", id], queryFn, enabled: Boolean(parent) }).data ?? false;
}

export default function TranscriptView({ session }: SessionProps) {
  const { id } = session;
  const events = useEvents(id);
  const { activity, since, plan, context, choices } = useMemo(() => statusOf(events), [events]);
  const inherited = useInherited(events[0]);
  const isTeammate = useIsTeammate(session);
  const mayChange = useMayChange();
  const [sent, setSent] = useState(0);
  const [question, ...others] = (useQuestions() ?? []).filter((asked) =>
    lineage(sessions.get(), asked.session).some((above) => above.id === id),
  );
  const whyMute =
    (events[1]?.type === "gateway.served" && t.gateway) ||
    (session.parent && !activity && !isTeammate && t.subagentDone) ||
    (!mayChange && t.narrowToken);
  const body = { overrides: activity ? {} : choices };
  const retry = () => void call(api.POST("/api/sessions/{session}/resume", { ...of(id), body })).catch(toast);
  const compact = () =>
    void call(api.POST("/api/sessions/{session}/compact", { ...of(id), body })).catch(toast);
  return (
    <>
      <Conversation
        live
        session={id}
        events={events}
        inherited={inherited}
        jump={sent}
        onRetry={activity || session.parent || !mayChange ? undefined : retry}
      >
        {activity && <Doing activity={activity} since={since} asks={question !== undefined} />}
      </Conversation>
      <div className="mx-auto flex max-h-[75%] w-full max-w-204 flex-col gap-2 px-3 pb-3 md:px-6 md:pb-4">
        {plan.some(({ status }) => status !== "completed") && !question && <Checklist steps={plan} />}
        {question && (
          <QuestionCard key={nameOf(question)} question={question} named={question.session !== id} />
        )}
        {others.length > 0 && (
          <Link href="/approvals" className="link self-center text-xs">
            {t.moreQuestions(others.length)}
          </Link>
        )}
        {whyMute ? (
          <p className="py-2 text-center text-muted">{whyMute}</p>
        ) : (
          <Composer
            session={session}
            directory={session.checkout || session.workspace}
            running={activity !== undefined}
            kept={session.parent ? undefined : choices}
            onSent={() => setSent(sent + 1)}
          >
            {context && <ContextMeter size={context} onCompact={compact} />}
          </Composer>
        )}
      </div>
    </>
  );
}
