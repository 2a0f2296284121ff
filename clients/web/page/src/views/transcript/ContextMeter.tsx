import { useState } from "react";
import type { ContextSize } from "../../api/schema";
import { count } from "../../text/units";
import { Button, Confirm } from "../../ui";
import { t } from "./strings";

const PARTS = [
  ["system", "bg-muted"],
  ["tools", "bg-violet"],
  ["prompts", "bg-accent"],
  ["replies", "bg-teal"],
  ["results", "bg-warn"],
] as const;
const NEARLY_FULL = 80;

export function ContextMeter({ size, onCompact }: { size: ContextSize; onCompact: () => void }) {
  const [open, setOpen] = useState(false);
  const { total, window } = size;
  const percent = window ? Math.min(100, Math.round((100 * total) / window)) : 0;
  const words = window ? t.filled(count(total), count(window)) : t.tokens(count(total));
  const parts = PARTS.reduce((sum, [part]) => sum + size[part], 0) || 1;
  const compact = () => {
    setOpen(false);
    onCompact();
  };
  return (
    <>
      <Button
        small
        look="quiet"
        title={`${t.context}: ${words}`}
        onClick={() => setOpen(true)}
        className="tabular-nums"
      >
        <svg viewBox="0 0 16 16" aria-hidden className="size-3.5 -rotate-90 fill-none" strokeWidth={2.5}>
          <circle cx={8} cy={8} r={6.5} className="stroke-edge" />
          <circle
            cx={8}
            cy={8}
            r={6.5}
            pathLength={100}
            strokeDasharray={`${percent} 100`}
            className={percent >= NEARLY_FULL ? "stroke-warn" : "stroke-accent"}
          />
        </svg>
        <span className="sr-only">{t.context}</span>
        <span className="max-sm:sr-only">{window ? `${percent}%` : count(total)}</span>
      </Button>
      {open && (
        <Confirm title={t.context} action={t.compact} onConfirm={compact} onClose={() => setOpen(false)}>
          <p>{words}</p>
          <div className="h-2 overflow-hidden rounded-full bg-hover">
            <div className="flex h-full" style={{ width: `${window ? Math.max(percent, 1) : 100}%` }}>
              {PARTS.map(([part, colour]) => (
                <div key={part} className={colour} style={{ width: `${(100 * size[part]) / parts}%` }} />
              ))}
            </div>
          </div>
          <ul className="space-y-1">
            {PARTS.map(([part, colour]) => (
              <li key={part} className="flex items-center gap-2">
                <span className={`size-2 rounded-full ${colour}`} />
                <span className="flex-1">{t.parts[part]}</span>
                <span className="text-muted tabular-nums">{count(size[part])}</span>
              </li>
            ))}
          </ul>
          <p className="text-xs text-muted">{t.partsAbout}</p>
        </Confirm>
      )}
    </>
  );
}
