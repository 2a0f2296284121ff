import { Ellipsis, MessageSquarePlus } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { exact } from "../../text/clean";
import { Highlighted } from "../../ui";
import { Portions } from "../parts/Portions";
import { rove } from "../parts/roving";
import type { Line } from "./patch";
import { t } from "./strings";

export const LINES_AT_ONCE = 400;
const LONGEST_LINE = 2000;

/** Text that is drawn, and is neither copied nor found by a search. */
const DRAWN = "before:content-[attr(data-text)]";
const LOOKS = { same: "", added: "bg-good-soft", removed: "bg-bad-soft" };
const SIGNS = { same: "", added: "+", removed: "−" };

export interface Remarks {
  onAdd: (line: Line) => void;
  under: (line: Line) => ReactNode;
}

/** One line of a file. */
export function LineText({ text, language }: { text: string; language?: string }) {
  return (
    <>
      <Highlighted text={exact(text.slice(0, LONGEST_LINE))} language={language} />
      {text.length > LONGEST_LINE && (
        <span className="font-sans text-muted">{t.cut(text.length - LONGEST_LINE)}</span>
      )}
    </>
  );
}

/** Lies behind the line as an unseen copy of it, so that colouring need not know of the edit. */
function Edit({ line: { text, edit, kind } }: { line: Line }) {
  if (!edit || text.length > LONGEST_LINE) return null;

  const tint = kind === "added" ? "bg-[light-dark(#c4f0d0,#153b27)]" : "bg-[light-dark(#ffdadd,#54222a)]";
  return (
    <span aria-hidden className="absolute inset-0 -z-10 text-[#0000]">
      <span className={DRAWN} data-text={exact(text.slice(0, edit[0]))} />
      <span className={`${DRAWN} rounded-xs ${tint}`} data-text={exact(text.slice(...edit))} />
      <span className={DRAWN} data-text={exact(text.slice(edit[1]))} />
    </span>
  );
}

interface Props {
  lines: Line[];
  language?: string;
  remarks?: Remarks;
  /** For sentences: no numbers, and the page's own font. */
  prose?: boolean;
}

export function Lines({ lines, language, remarks, prose }: Props) {
  const first = lines.find((line) => line.kind !== "gap");
  const row = (line: Line) => {
    if (line.kind === "gap" || line.kind === "unended") {
      return (
        <div className="bg-sunken px-6 py-0.5 font-sans text-muted">
          {line.kind === "gap" ? <Ellipsis /> : t.unended}
        </div>
      );
    }
    const gutter = "flex shrink-0 items-start text-right text-muted select-none *:w-10 *:pr-1";
    const numbers = (
      <>
        <span className={`${DRAWN} ${line.after ? "@max-lg:hidden" : ""}`} data-text={line.before} />
        <span className={`${DRAWN} ${line.after ? "" : "@max-lg:hidden"}`} data-text={line.after} />
      </>
    );
    return (
      <>
        <div className={`group/line isolate flex pr-3 ${LOOKS[line.kind]} ${prose ? "py-1.5 pl-2" : ""}`}>
          {remarks ? (
            <button
              type="button"
              data-rove
              tabIndex={line === first ? 0 : -1}
              aria-label={t.comment(line.after ?? line.before ?? 0, line.kind === "removed")}
              onClick={() => remarks.onAdd(line)}
              className="group/gutter relative flex shrink-0 hover:bg-hover"
            >
              <span className={gutter}>{numbers}</span>
              <span className="absolute top-0 -right-5 hidden rounded bg-accent p-0.5 text-on-accent group-hover/line:block group-focus-visible/gutter:block">
                <MessageSquarePlus />
              </span>
            </button>
          ) : (
            !prose && <span className={gutter}>{numbers}</span>
          )}
          <span
            className={`w-6 shrink-0 text-center select-none ${line.kind === "added" ? "text-good" : "text-bad"}`}
          >
            {SIGNS[line.kind]}
          </span>
          <span className="relative min-h-5 min-w-0 flex-1 whitespace-pre-wrap [tab-size:4] wrap-anywhere">
            <Edit line={line} />
            <LineText text={line.text} language={language} />
          </span>
        </div>
        {remarks?.under(line)}
      </>
    );
  };
  return (
    <div
      onKeyDown={rove}
      className={`@container [font-variant-ligatures:none] ${prose ? "text-base" : "font-mono text-xs/5"}`}
    >
      <Portions items={lines} size={LINES_AT_ONCE}>
        {(shown) => shown.map((line, at) => <Fragment key={at}>{row(line)}</Fragment>)}
      </Portions>
    </div>
  );
}
