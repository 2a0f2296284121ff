import { useMutation } from "@tanstack/react-query";
import { Hand } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { api, call, of } from "../../api/client";
import type { PermissionRequested, Question, Reply, UserAsked } from "../../api/schema";
import { refreshQuestions, useSession } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { exact } from "../../text/clean";
import { Button, toast } from "../../ui";
import { t } from "./strings";
import { Subject } from "./Subject";
import { headingOf } from "./wording";

/** A card takes no answer at first, so that a click meant for the one before cannot land on it. */
const ARMING_MS = 400;

function useAnswering<T>(send: (answer: T) => Promise<unknown>, place: number) {
  const [armedAt, arm] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(arm, ARMING_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  const { mutate, isPending } = useMutation({
    mutationFn: send,
    onError: (error) => toast(error),
    onSettled: () => refreshQuestions().catch(toast),
  });
  return { answer: mutate, disabled: armedAt !== place || isPending };
}

const submitting = (run: () => void) => (event: FormEvent) => {
  event.preventDefault();
  run();
};

function Body({ children }: { children: ReactNode }) {
  return (
    <div tabIndex={0} className="flex max-h-[50dvh] min-h-0 flex-col gap-2 overflow-y-auto px-3.5 py-3">
      {children}
    </div>
  );
}

function Permission({
  session,
  request,
  place,
}: {
  session: string;
  request: PermissionRequested;
  place: number;
}) {
  const [reason, setReason] = useState("");
  const { answer, disabled } = useAnswering((reply: Reply) => {
    const body = { question: request.question, reply, reason: reply === "deny" ? reason : "" };
    return call(api.POST("/api/sessions/{session}/answer", { ...of(session), body }));
  }, place);
  const isPlan = request.tool === "exit_plan_mode";
  const lasts = !isPlan && request.rules.length > 0;
  const hint = isPlan ? t.change : t.why;
  return (
    <>
      <Body>
        <Subject session={session} request={request} />
        {!isPlan && (
          <div className="space-y-1 text-xs text-muted wrap-anywhere">
            <p className="first-letter:uppercase">
              {exact(request.reason)
                .split(/`([^`]+)`/)
                .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
            </p>
            {lasts && (
              <p>
                {t.allows}{" "}
                {request.rules.map((rule) => (
                  <code key={rule} className="mr-1 rounded bg-hover px-1">
                    {exact(rule)}
                  </code>
                ))}
              </p>
            )}
          </div>
        )}
      </Body>
      <form onSubmit={submitting(() => answer("deny"))}>
        <fieldset disabled={disabled} className="flex min-w-0 flex-wrap gap-2 px-3.5 pb-3.5">
          <Button look="primary" onClick={() => answer("once")}>
            {isPlan ? t.accept : t.once}
          </Button>
          {lasts && <Button onClick={() => answer("session")}>{t.session}</Button>}
          {lasts && <Button onClick={() => answer("always")}>{t.always}</Button>}
          <div className="flex min-w-64 flex-1 gap-2">
            <input
              value={reason}
              onChange={(event) => setReason(event.target.value)}
              aria-label={hint}
              placeholder={hint}
              className="field h-8 w-0 flex-1"
            />
            <Button type="submit">{isPlan ? t.reject : t.deny}</Button>
          </div>
        </fieldset>
      </form>
    </>
  );
}

function Words({ session, asked, place }: { session: string; asked: UserAsked; place: number }) {
  const [words, setWords] = useState("");
  const { answer, disabled } = useAnswering(
    (text: string) =>
      call(
        api.POST("/api/sessions/{session}/respond", {
          ...of(session),
          body: { call_id: asked.call_id, text },
        }),
      ),
    place,
  );
  return (
    <>
      <Body>
        <p className="text-base whitespace-pre-wrap wrap-anywhere">{asked.text}</p>
        {asked.choices.map((choice, index) => (
          <button
            key={index}
            type="button"
            disabled={disabled}
            onClick={() => answer(choice)}
            className="flex gap-2.5 rounded-md border px-2.5 py-1.5 text-left wrap-anywhere enabled:hover:border-accent enabled:hover:bg-accent-soft"
          >
            <span className="shrink-0 text-muted tabular-nums">{index + 1}</span>
            {choice}
          </button>
        ))}
      </Body>
      <form onSubmit={submitting(() => answer(words))} className="flex gap-2 px-3.5 pb-3.5">
        <input
          value={words}
          onChange={(event) => setWords(event.target.value)}
          aria-label={t.answer}
          placeholder={t.answer}
          className="field h-8 flex-1"
        />
        <Button type="submit" look="primary" disabled={disabled || !words.trim()}>
          {t.send}
        </Button>
      </form>
    </>
  );
}

interface Props {
  question: Question;
  /** It says which agent asks. */
  named: boolean;
  /** Its place in a list. A card that moves is armed anew. */
  place?: number;
}

export function QuestionCard({ question, named, place = 0 }: Props) {
  const { session, permission, asked, title } = question;
  const name = useSession(session)?.name;
  const heading = headingOf(question);
  return (
    <div
      role="group"
      aria-label={heading}
      data-question
      tabIndex={-1}
      className="flex min-h-0 flex-col overflow-hidden rounded-xl border border-warn/35 bg-raised"
    >
      <div className="flex h-9 shrink-0 items-center gap-2 bg-warn-soft px-3.5">
        <Hand className="size-3.5 text-warn" />
        <span className="truncate font-medium">{heading}</span>
        {named && (
          <Link
            href={sessionPath(session)}
            className="ml-auto max-w-1/2 truncate py-1 text-xs text-muted hover:underline"
          >
            {name ? `${name} · ${title}` : title}
          </Link>
        )}
      </div>
      {permission && <Permission session={session} request={permission} place={place} />}
      {asked && <Words session={session} asked={asked} place={place} />}
    </div>
  );
}
