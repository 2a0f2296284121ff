import { duration } from "../../text/units";
import { rove } from "../parts/roving";
import { useWidth } from "../parts/width";
import type { Span, SpanKind } from "./activity";
import { type Axis, ticks } from "./axis";
import { nameOf, StandingIcon, standingOf } from "./Standing";
import { t } from "./strings";
import type { TeamProps } from "./TaskGraph";
import { elapsed } from "./team";

/** In the order in which they are painted. */
const FILLS: [SpanKind, string][] = [
  ["turn", "fill-edge"],
  ["model", "fill-accent"],
  ["tool", "fill-teal"],
  ["check", "fill-violet"],
  ["user", "fill-warn"],
];
const COLUMNS =
  "grid grid-cols-[6.5rem_minmax(0,1fr)_3.5rem] items-center gap-2 px-3 sm:grid-cols-[10rem_minmax(0,1fr)_5rem]";
const HEIGHT = 24;

/** One path for all spans of a kind. Those that touch become one, so its size is bound by the pixels. */
function bars(spans: Span[], kind: SpanKind, x: (time: number) => number): string {
  const runs: [number, number][] = [];
  for (const span of spans) {
    if (span.kind !== kind) continue;
    const [start, last] = [x(span.start), runs.at(-1)];
    const end = Math.max(start + 1, x(span.end));
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else runs.push([start, end]);
  }
  const thickness = kind === "turn" ? 4 : 12;
  return runs
    .map(([start, end]) => `M${start} ${(HEIGHT - thickness) / 2}H${end}v${thickness}H${start}z`)
    .join("");
}

export function Timeline({ team, chosen, onChoose, axis, now }: TeamProps & { axis: Axis; now: number }) {
  const [ref, width] = useWidth();
  const length = Math.max(1, axis.at(now));
  const scale = (work: number) => Math.round((work / length) * (width - 1));
  const marks = ticks(length, Math.max(3, Math.floor(width / 70)));
  const lines = (places: number[]) => places.map((place) => `M${scale(place) + 0.5} 0v${HEIGHT}`).join("");
  const [grid, breaks] = [lines(marks), lines(axis.breaks)];
  return (
    <div className="card overflow-clip">
      <div aria-hidden className={`${COLUMNS} sticky top-0 border-b bg-raised`}>
        <div ref={ref} className="col-start-2">
          <svg width="100%" height={28} className="overflow-visible fill-muted text-[11px] tabular-nums">
            {marks.map((mark) => (
              <text key={mark} x={scale(mark)} y={18} textAnchor={mark ? "middle" : "start"}>
                {mark ? duration(mark) : 0}
              </text>
            ))}
          </svg>
        </div>
      </div>
      <div onKeyDown={rove}>
        {team
          .filter(({ spans }) => spans.length > 0)
          .map((member) => (
            <button
              key={member.key}
              type="button"
              data-rove
              tabIndex={member.key === chosen || member.depth === 0 ? 0 : -1}
              aria-pressed={member.key === chosen}
              onClick={() => onChoose(member.key === chosen ? "" : member.key)}
              className={`${COLUMNS} w-full text-left text-xs hover:bg-sunken aria-pressed:bg-accent-soft`}
            >
              <span className="flex items-center gap-1.5" style={{ paddingLeft: member.depth * 8 }}>
                <StandingIcon {...standingOf(member)} />
                <span className="truncate">{nameOf(member)}</span>
              </span>
              <svg aria-hidden width="100%" height={HEIGHT}>
                <path d={grid} className="stroke-line" />
                <path d={breaks} strokeDasharray="3 3" className="stroke-muted" />
                {FILLS.map(([kind, fill]) => (
                  <path
                    key={kind}
                    className={fill}
                    d={bars(member.spans, kind, (time) => scale(axis.at(Math.min(time, now))))}
                  />
                ))}
              </svg>
              <span className="truncate text-right text-muted tabular-nums">
                {duration(elapsed(member, now))}
              </span>
            </button>
          ))}
      </div>
      <div className="flex flex-wrap gap-x-4 gap-y-1 border-t px-3 py-2 text-xs text-muted">
        {FILLS.map(([kind, fill]) => (
          <span key={kind} className="flex items-center gap-1.5">
            <svg aria-hidden width={10} height={10} className={fill}>
              <rect width={10} height={10} rx={2} />
            </svg>
            {t.span[kind]}
          </span>
        ))}
        {axis.breaks.length > 0 && <span className="sm:ml-auto">{t.pauses}</span>}
      </div>
    </div>
  );
}
