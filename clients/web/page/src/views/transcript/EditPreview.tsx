import { useState } from "react";
import { exact } from "../../text/clean";
import { Highlighted } from "../../ui";
import type { Line } from "./edits";
import { t } from "./strings";

const FIRST_LINES = 14;
const MORE_LINES = 500;
const TINT = { "+": "bg-good-soft", "-": "bg-bad-soft", " ": "" };

export function EditPreview({ lines, language }: { lines: Line[]; language?: string }) {
  const [shown, show] = useState(FIRST_LINES);
  return (
    <div className="shrink-0 overflow-hidden rounded-lg border bg-sunken text-xs/5">
      <div className="py-1.5 font-mono">
        {lines.slice(0, shown).map(({ sign, text }, index) => (
          <div key={index} className={`flex pr-3 ${TINT[sign]}`}>
            <span className="w-6 shrink-0 text-center text-muted select-none">{sign}</span>
            <code className="min-h-5 min-w-0 whitespace-pre-wrap wrap-anywhere">
              <Highlighted text={exact(text)} language={language} />
            </code>
          </div>
        ))}
      </div>
      {lines.length > shown && (
        <button
          type="button"
          onClick={() => show(shown + MORE_LINES)}
          className="h-7 w-full border-t text-muted hover:bg-hover"
        >
          {t.moreLines(Math.min(lines.length - shown, MORE_LINES))}
        </button>
      )}
    </div>
  );
}
