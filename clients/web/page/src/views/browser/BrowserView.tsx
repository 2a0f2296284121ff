import { MousePointerClick, Undo2, WifiOff } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { BrowserView as View } from "../../api/schema";
import { outage, useQuestions } from "../../api/sessions";
import { useCell } from "../../cell";
import type { SessionProps } from "../../shell/views";
import { exact } from "../../text/clean";
import { Badge, Button, Empty, Failure, Loading, type Tone } from "../../ui";
import { QuestionCard } from "../approvals/QuestionCard";
import { nameOf } from "../approvals/wording";
import { AddressBar } from "./AddressBar";
import { Keyboard } from "./Keyboard";
import { NoBrowser } from "./NoBrowser";
import { PageDialog } from "./PageDialog";
import { type Link, Remote } from "./remote";
import { Screen } from "./Screen";
import { t } from "./strings";

const TONES = {
  agent: "good",
  you: "accent",
  other: "warn",
  ended: "neutral",
  lost: "bad",
} satisfies Record<string, Tone>;

function standingOf({ is }: Link, view: View): keyof typeof TONES {
  if (is === "lost") return "lost";
  if (!view.running) return "ended";
  if (is === "driving") return "you";
  return is === "watching" && view.taken_over ? "other" : "agent";
}

/** A login may need a host to be allowed, and going elsewhere to answer would hand the browser back. */
function Asking({ session }: { session: string }) {
  const question = useQuestions()?.find((asked) => asked.session === session);
  return (
    question && (
      <div className="flex max-h-1/2 shrink-0 flex-col bg-sunken px-2 pb-2 md:px-4">
        <QuestionCard key={nameOf(question)} question={question} named={false} />
      </div>
    )
  );
}

function Window({ remote, link, view }: { remote: Remote; link: Link; view: View }) {
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const standing = standingOf(link, view);
  const send = standing === "you" ? remote.send : undefined;
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex shrink-0 flex-wrap items-center gap-2 border-b px-2 py-1.5 md:px-3">
        <AddressBar url={view.url} send={send} />
        <Button
          look={send ? "primary" : "plain"}
          icon={send ? Undo2 : MousePointerClick}
          busy={link.is === "taking"}
          disabled={!send && standing !== "agent"}
          onClick={() => void (send ? remote.handBack() : remote.takeOver())}
          className="max-sm:flex-1"
        >
          {send ? t.handBack : t.takeOver}
        </Button>
      </div>
      <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-1 bg-sunken px-3 pt-2 md:px-4">
        <h2 className="min-w-24 flex-1 truncate font-medium">{exact(view.title) || t.untitled}</h2>
        <p role="status" className="flex items-center gap-2 text-xs text-muted">
          <Badge tone={TONES[standing]}>{t.standing[standing]}</Badge>
          {t.standingAbout[standing]}
        </p>
      </div>
      <div className="flex min-h-0 flex-1 bg-sunken p-2 md:px-4 md:pb-4">
        <div className="relative flex flex-1">
          {view.picture ? (
            <Screen
              view={view}
              send={send}
              onPress={() => keyboard.current?.focus()}
              faded={standing === "ended" || standing === "lost"}
            />
          ) : (
            view.running && <Loading />
          )}
        </div>
      </div>
      <Asking session={remote.session} />
      {send && <Keyboard ref={keyboard} send={send} />}
      {send && view.dialog && <PageDialog key={view.dialog.message} dialog={view.dialog} send={send} />}
    </div>
  );
}

export default function BrowserView({ session }: SessionProps) {
  const remote = useMemo(() => new Remote(session.id), [session.id]);
  // A request would start a supervisor that the user has stopped.
  const isUp = !useCell(outage);
  useEffect(() => (isUp ? remote.follow() : undefined), [remote, isUp]);
  const [link, view] = [useCell(remote.link), useCell(remote.view)];
  if (link.is === "refused" && isUp)
    return <Failure error={link.error} onRetry={() => void remote.watch()} />;
  if (view) return <Window remote={remote} link={link} view={view} />;
  if (link.is === "lost" || !isUp)
    return (
      <Empty icon={WifiOff} title={t.standing.lost}>
        {t.standingAbout.lost}
      </Empty>
    );
  return link.is === "connecting" ? <Loading /> : <NoBrowser session={session.id} />;
}
