import { ArrowDown, MessageSquare } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useMemo } from "react";
import type { Event } from "../../api/schema";
import { useLive } from "../../api/tree";
import { Button, Empty, IconButton } from "../../ui";
import { type Entry, keyOf } from "./entries";
import { EntryRow, Reasoning, Reply } from "./EntryRow";
import { fold } from "./fold";
import { useTail } from "./scrolling";
import { cutAtSeams } from "./seams";
import { t } from "./strings";

interface Props {
  session: string;
  events: readonly Event[];
  /** For a fork: the conversation that it goes on from. */
  inherited?: Entry[];
  /** The events are the present, so that what is streaming belongs after them. */
  live?: boolean;
  onRetry?: () => void;
  /** Each time this changes, the end is shown. */
  jump?: number;
  children?: ReactNode;
}

function Streaming({ session }: { session: string }) {
  const { text, reasoning } = useLive(session);
  return (
    <>
      {reasoning && <Reasoning text={reasoning} open={!text} />}
      {text && cutAtSeams(text).map((piece, index) => <Reply key={index} text={piece} />)}
    </>
  );
}

export function Conversation({ session, events, inherited, live = false, onRetry, jump, children }: Props) {
  const { entries: own, announced, unread } = useMemo(() => fold(events), [events]);
  const entries = useMemo(() => inherited?.concat(own) ?? own, [inherited, own]);
  const { scroller, content, first, isAway, follow, leave, showEarlier, onScroll } = useTail(entries.length);
  // eslint-disable-next-line react-hooks/exhaustive-deps
  useEffect(follow, [jump]);
  // What the user opens should stay under the pointer.
  const onClick = ({ target }: MouseEvent) => {
    const box = scroller.current;
    if (box && box.scrollTop > 0 && (target as Element).closest("[aria-expanded=false]")) leave();
  };
  const lastEnd = own.findLast((entry) => entry.kind === "end");
  return (
    <div className="relative flex min-h-0 min-w-0 flex-1 flex-col">
      <div
        ref={scroller}
        role="region"
        aria-label={t.conversation}
        tabIndex={0}
        onScroll={onScroll}
        onClickCapture={onClick}
        className="relative min-h-0 flex-1 overflow-x-hidden overflow-y-auto"
      >
        <div ref={content} className="mx-auto max-w-204 px-4 pt-1 pb-5 md:px-9">
          {entries.length === 0 && <Empty icon={MessageSquare} title={t.empty} />}
          {first > 0 && (
            <div className="py-3 text-center">
              <Button small onClick={showEarlier}>
                {t.earlier(first)}
              </Button>
            </div>
          )}
          {entries.slice(first).map((entry) => (
            <EntryRow
              key={keyOf(entry)}
              entry={entry}
              live={live}
              onRetry={entry === lastEnd ? onRetry : undefined}
            />
          ))}
          {live && <Streaming session={session} />}
          {announced.map((call) => (
            <EntryRow key={keyOf(call)} entry={call} live={live} />
          ))}
          {children}
          {unread.map((entry) => (
            <EntryRow key={keyOf(entry)} entry={entry} />
          ))}
          {unread.length > 0 && <p className="-mt-2 text-right text-xs text-muted">{t.queued}</p>}
        </div>
      </div>
      {isAway && (
        <IconButton
          look="plain"
          icon={ArrowDown}
          label={t.latest}
          onClick={follow}
          className="absolute bottom-3 left-1/2 -ml-4 rounded-full! shadow-float"
        />
      )}
    </div>
  );
}
