import { useMemo } from "react";
import { cost } from "../../text/units";
import { rove } from "../parts/roving";
import { VerdictBadge } from "../parts/Verdicts";
import { useWidth } from "../parts/width";
import { layOut, type Node } from "./layout";
import { nameOf, StandingIcon, standingOf } from "./Standing";
import type { Member } from "./team";

export interface TeamProps {
  team: Member[];
  chosen: string;
  onChoose: (key: string) => void;
}

const BORDERS = {
  accent: "border-accent",
  warn: "border-warn",
  bad: "border-bad/50",
  good: "border-edge",
  neutral: "border-edge",
};

function Card({ member, compact, wide }: { member: Member; compact: boolean; wide: boolean }) {
  const standing = standingOf(member);
  const verdict = member.task?.end?.verdict ?? "unspecified";
  const head = (
    <span className="flex w-full items-center gap-1.5">
      <StandingIcon {...standing} />
      <span className="min-w-0 flex-1 truncate font-medium">{nameOf(member)}</span>
      {compact
        ? verdict !== "unknown" && <VerdictBadge verdict={verdict} />
        : wide && (
            <span aria-hidden className="text-xs text-muted">
              {standing.label}
            </span>
          )}
    </span>
  );
  if (compact) return head;
  return (
    <>
      {head}
      <span className="w-full truncate text-xs text-muted">{member.title}</span>
      <span className="mt-0.5 flex h-5 w-full items-center justify-between gap-1 overflow-hidden text-xs text-muted tabular-nums">
        <VerdictBadge verdict={verdict} />
        {wide && member.session && <span className="ml-auto truncate">{cost(member.cost)}</span>}
      </span>
    </>
  );
}

export function TaskGraph({ team, chosen, onChoose }: TeamProps) {
  const [ref, room] = useWidth();
  // Most events change no edge, and the layout is kept through those.
  const shape = JSON.stringify(team.map(({ key, after }): Node => ({ key, after })));
  const layout = useMemo(() => layOut(JSON.parse(shape) as Node[], room), [shape, room]);
  const edges = (keep: (ends: string[]) => boolean, look: string) =>
    layout.edges.map(({ path, ends }, at) => keep(ends) && <path key={at} d={path} className={look} />);
  return (
    <div className="rounded-lg border bg-sunken p-2 sm:p-4">
      <div ref={ref} className="overflow-x-auto">
        {room > 0 && (
          <div
            onKeyDown={rove}
            className="relative mx-auto"
            style={{ width: layout.width, height: layout.height }}
          >
            <svg
              aria-hidden
              width={layout.width}
              height={layout.height}
              fill="none"
              strokeWidth={1.5}
              className="absolute"
            >
              {edges(() => true, "stroke-edge")}
              {edges((ends) => ends.includes(chosen), "stroke-accent")}
              {layout.frames.map(({ x, y, width, height }, at) => (
                <rect
                  key={at}
                  x={x + 1}
                  y={y}
                  width={width - 2}
                  height={height - 1}
                  rx={10}
                  strokeWidth={1}
                  className="fill-hover stroke-edge"
                />
              ))}
            </svg>
            {team.map((member) => {
              const box = layout.cards.get(member.key);
              if (!box) return null;
              const border =
                member.stage === "pending" ? "border-dashed border-edge" : BORDERS[standingOf(member).tone];
              return (
                <button
                  key={member.key}
                  type="button"
                  data-rove
                  tabIndex={member.key === chosen || member.depth === 0 ? 0 : -1}
                  aria-pressed={member.key === chosen}
                  title={member.title}
                  onClick={() => onChoose(member.key === chosen ? "" : member.key)}
                  style={{ left: box.x, top: box.y, width: box.width, height: box.height }}
                  className={`absolute flex flex-col justify-center rounded-lg border bg-raised text-left hover:border-accent aria-pressed:border-accent aria-pressed:inset-ring aria-pressed:inset-ring-accent ${box.compact ? "pr-1 pl-2" : "px-2.5 shadow-xs"} ${border}`}
                >
                  <Card member={member} compact={box.compact} wide={box.width > 150} />
                </button>
              );
            })}
          </div>
        )}
      </div>
    </div>
  );
}
