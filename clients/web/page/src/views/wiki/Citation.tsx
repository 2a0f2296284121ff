import { type ReactNode, useState } from "react";
import { createPortal } from "react-dom";
import type { WikiCitation } from "../../api/schema";
import { exact } from "../../text/clean";
import { Dialog, languageOf } from "../../ui";
import { LineText } from "../diff/Lines";
import { t } from "./strings";

function placeOf({ path, first_line: first, last_line: last }: WikiCitation): string {
  return `${exact(path)}${first ? `:${first}` : ""}${last > first ? `–${last}` : ""}`;
}

function CitedLines({ citation: { path, first_line, last_line, text } }: { citation: WikiCitation }) {
  if (!text) return <p className="text-muted">{t.notText}</p>;
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const first = first_line || 1;
  return (
    <>
      <div
        tabIndex={0}
        className="rounded-lg border bg-sunken py-2 font-mono text-xs/5 [font-variant-ligatures:none]"
      >
        {lines.map((line, at) => (
          <div key={at} className="flex pr-3">
            <span className="w-12 shrink-0 pr-3 text-right text-muted select-none">{first + at}</span>
            <span className="min-w-0 whitespace-pre-wrap [tab-size:4] wrap-anywhere">
              <LineText text={line} language={languageOf(path)} />
            </span>
          </div>
        ))}
      </div>
      <p className="mt-2 text-xs text-muted">
        {first_line && first + lines.length > last_line ? t.asNow : t.startOnly}
      </p>
    </>
  );
}

/** A link that opens the lines that it cites. */
export function Citation({ citation, children }: { citation: WikiCitation; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        aria-haspopup="dialog"
        title={placeOf(citation)}
        onClick={() => setOpen(true)}
        className="link text-left decoration-dotted"
      >
        {children}
      </button>
      {isOpen &&
        // Outside the paragraph or the heading, whose type it would inherit.
        createPortal(
          <Dialog wide title={placeOf(citation)} onClose={() => setOpen(false)}>
            <CitedLines citation={citation} />
          </Dialog>,
          document.body,
        )}
    </>
  );
}
