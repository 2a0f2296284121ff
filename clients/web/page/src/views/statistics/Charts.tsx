import { type ReactNode, useState } from "react";
import { language } from "../../text/language";
import { useWidth } from "../parts/width";
import { levels, type Period, sum } from "./series";
import { t } from "./strings";

const FILLS = ["fill-accent", "fill-accent/40", "fill-teal"];
const [HEIGHT, LEFT, TOP, BOTTOM] = [220, 46, 8, 24];
const date = new Intl.DateTimeFormat(language, { month: "short", day: "numeric", timeZone: "UTC" });

export function Panel({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={title} className="card flex min-w-0 flex-col gap-3 p-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <h2 className="font-semibold">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

interface ColumnsProps {
  columns: (Period & { parts: number[] })[];
  /** One for each part. */
  labels: string[];
  format: (value: number) => string;
  whole: boolean;
}

/** Stacked columns over time. The pointer or the arrow keys choose the one whose values are written out. */
export function Columns({ columns, labels, format, whole }: ColumnsProps) {
  const [ref, width] = useWidth();
  const [pointed, point] = useState(Infinity);
  const last = columns.length - 1;
  const index = Math.min(pointed, last);
  const chosen = columns[index];
  if (!chosen) return null;
  const marks = levels(Math.max(...columns.map(({ parts }) => sum(parts))), whole);
  const y = (value: number) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / (marks.at(-1) ?? 1));
  const step = Math.max(0, width - LEFT) / columns.length;
  const [bar, labelled] = [Math.min(40, step * 0.7), Math.ceil(64 / step)];
  const when = date.formatRange(new Date(chosen.first), new Date(chosen.last));
  return (
    <>
      <div
        ref={ref}
        role="slider"
        tabIndex={0}
        aria-label={t.overTime}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index}
        aria-valuetext={`${when}: ${format(sum(chosen.parts))}`}
        onKeyDown={({ key }) => point(Math.max(0, index + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0)))}
      >
        <svg aria-hidden width="100%" height={HEIGHT} className="text-[11px] tabular-nums">
          <rect x={LEFT + index * step} y={TOP} width={step} height={y(0) - TOP} className="fill-sunken" />
          {marks.map((mark) => (
            <g key={mark}>
              <path
                d={`M${LEFT} ${Math.round(y(mark)) + 0.5}H${width}`}
                className={mark ? "stroke-line" : "stroke-edge"}
              />
              <text x={LEFT - 8} y={y(mark) + 4} textAnchor="end" className="fill-muted">
                {whole ? format(mark) : mark}
              </text>
            </g>
          ))}
          {columns.map(({ first, parts }, at) => {
            const x = LEFT + (at + 0.5) * step;
            return (
              <g key={first} onPointerEnter={() => point(at)}>
                <rect x={x - step / 2} width={step} height={HEIGHT} fill="transparent" />
                {parts.map((part, layer) => (
                  <rect
                    key={layer}
                    x={x - bar / 2}
                    y={y(sum(parts.slice(0, layer + 1)))}
                    width={bar}
                    height={y(0) - y(part)}
                    className={FILLS[layer]}
                  />
                ))}
                {(last - at) % labelled === 0 && (
                  <text x={Math.min(x, width - 22)} y={HEIGHT - 6} textAnchor="middle" className="fill-muted">
                    {date.format(new Date(first))}
                  </text>
                )}
              </g>
            );
          })}
        </svg>
      </div>
      <p className="flex flex-wrap gap-x-4 gap-y-1 text-xs tabular-nums">
        <span className="font-medium">{when}</span>
        {labels.map((label, layer) => (
          <span key={label} className="flex items-center gap-1.5">
            <svg aria-hidden width={10} height={10} className={FILLS[layer]}>
              <rect width={10} height={10} rx={2} />
            </svg>
            <span className="text-muted">{label}</span>
            {format(chosen.parts[layer] ?? 0)}
          </span>
        ))}
      </p>
    </>
  );
}

/** A horizontal bar, of which `most` would be the full width. */
export function Bar({ parts, most, fills = FILLS }: { parts: number[]; most: number; fills?: string[] }) {
  const share = (value: number) => `${(100 * value) / (most || 1)}%`;
  return (
    <svg aria-hidden width="100%" height={6} className="rounded-full bg-hover">
      {parts.map((part, at) => (
        <rect
          key={at}
          x={share(sum(parts.slice(0, at)))}
          width={share(part)}
          height={6}
          className={fills[at]}
        />
      ))}
    </svg>
  );
}

export interface Ranked {
  name: string;
  title?: string;
  parts: number[];
  text: string;
  fills?: string[];
}

/** Bars, the longest first. */
export function Ranking({ rows }: { rows: Ranked[] }) {
  const most = Math.max(...rows.map(({ parts }) => sum(parts)));
  if (rows.length === 0) return <p className="text-muted">{t.nothing}</p>;
  return (
    <ul tabIndex={0} className="flex max-h-80 flex-col gap-2.5 overflow-y-auto">
      {rows
        .toSorted((a, b) => sum(b.parts) - sum(a.parts))
        .map(({ name, title, parts, text, fills }) => (
          <li key={title ?? name} title={title}>
            <p className="mb-1 flex justify-between gap-3">
              <span className="truncate">{name}</span>
              <span className="shrink-0 text-muted tabular-nums">{text}</span>
            </p>
            <Bar parts={parts} most={most} fills={fills} />
          </li>
        ))}
    </ul>
  );
}
