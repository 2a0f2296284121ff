import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useEffectEvent, useId, useRef } from "react";
import type { Event } from "../../api/schema";
import { clock } from "../../text/units";
import { type Category, categoryOf, gist, isTrouble } from "./events";
import { t } from "./strings";

const ROW = 30;

export const DOTS: Record<Category, string> = {
  turns: "bg-ink",
  model: "bg-accent",
  tools: "bg-teal",
  permissions: "bg-warn",
  tasks: "bg-violet",
  files: "bg-good",
  other: "bg-edge",
};

interface Props {
  events: Event[];
  /** Unset when all events are one agent's. */
  nameOf?: (session: string) => string;
  chosen?: Event;
  onChoose: (event: Event) => void;
}

export function EventList({ events, nameOf, chosen, onChoose }: Props) {
  const [scroller, id] = [useRef<HTMLDivElement>(null), useId()];
  const rows = useVirtualizer({
    count: events.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 10,
    // Once scrolled to its end, the list follows a running agent.
    anchorTo: "end",
    followOnAppend: true,
  });
  const index = chosen ? events.indexOf(chosen) : -1;
  const reveal = useEffectEvent(() => index >= 0 && rows.scrollToIndex(index));
  useEffect(() => void reveal(), [chosen]);

  const move = (key: KeyboardEvent) => {
    const to = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      PageDown: index + 15,
      PageUp: index - 15,
      Home: 0,
      End: Infinity,
    }[key.key];
    const event = to === undefined ? undefined : events[Math.max(0, Math.min(to, events.length - 1))];
    if (!event) return;
    key.preventDefault();
    onChoose(event);
  };
  const shown = rows.getVirtualItems();
  return (
    <div
      ref={scroller}
      role="listbox"
      tabIndex={0}
      aria-label={t.list}
      aria-activedescendant={shown.some((row) => row.index === index) ? id : undefined}
      onKeyDown={move}
      className="@container min-h-0 flex-1 overflow-y-auto"
    >
      <div className="relative" style={{ height: rows.getTotalSize() }}>
        {shown.map(({ index: at, start }) => {
          const event = events[at];
          if (!event) return null;
          return (
            <div
              key={at}
              id={at === index ? id : undefined}
              role="option"
              aria-selected={at === index}
              aria-setsize={events.length}
              aria-posinset={at + 1}
              onClick={() => onChoose(event)}
              style={{ top: start, height: ROW }}
              className="absolute flex w-full cursor-pointer items-center gap-2.5 border-b border-line/60 px-3 text-xs whitespace-nowrap hover:bg-sunken aria-selected:bg-accent-soft"
            >
              <span className="shrink-0 text-muted tabular-nums @max-md:hidden">{clock(event.time)}</span>
              {nameOf && (
                <span className="w-14 shrink-0 truncate text-muted @md:w-20">{nameOf(event.session)}</span>
              )}
              <span className={`size-1.5 shrink-0 rounded-full ${DOTS[categoryOf(event)]}`} />
              <span
                className={`shrink-0 truncate font-mono @xl:w-46 ${isTrouble(event) ? "font-semibold text-bad" : ""}`}
              >
                {event.type}
              </span>
              <span className="truncate text-muted">{gist(event)}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
