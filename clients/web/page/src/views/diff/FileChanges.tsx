import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { exact } from "../../text/clean";
import { Badge, languageOf } from "../../ui";
import { Portions } from "../parts/Portions";
import { Lines, LINES_AT_ONCE, type Remarks } from "./Lines";
import type { FileChange } from "./patch";
import { t } from "./strings";

/** Files after this many lines start folded. */
const OPEN_LINES = 1500;

export function Tally({ files }: { files: readonly FileChange[] }) {
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  return (
    <span className="flex shrink-0 gap-1.5 font-mono text-xs">
      {sum("added") > 0 && <span className="text-good">+{sum("added")}</span>}
      {sum("removed") > 0 && <span className="text-bad">−{sum("removed")}</span>}
    </span>
  );
}

function File({
  file,
  startsOpen,
  children,
}: {
  file: FileChange;
  startsOpen: boolean;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(startsOpen);
  const note = file.binary
    ? t.binary
    : file.modes
      ? t.modes(...file.modes)
      : file.lines.length === 0 && t.empty;
  return (
    <div role="group" aria-label={file.path} className="card shrink-0 overflow-clip">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="sticky top-0 z-10 flex min-h-9 w-full items-center gap-2 bg-sunken py-1 pr-3 pl-2 text-left hover:bg-hover aria-expanded:border-b"
      >
        <ChevronRight className={`text-muted ${open ? "rotate-90" : ""}`} />
        <span className="min-w-0 font-mono text-xs font-medium wrap-anywhere">{exact(file.path)}</span>
        {file.status !== "changed" && (
          <Badge tone={file.status === "added" ? "good" : "bad"}>{t[file.status]}</Badge>
        )}
        <span className="flex-1" />
        <Tally files={[file]} />
      </button>
      {open && note && <p className="px-4 py-2.5 text-muted">{note}</p>}
      {open && children}
    </div>
  );
}

export function FileChanges({
  files,
  remarks,
}: {
  files: readonly FileChange[];
  remarks?: (path: string) => Remarks;
}) {
  return (
    <Portions items={files} size={100}>
      {(shown) => {
        let drawn = 0;
        return shown.map((file) => {
          const startsOpen = drawn < OPEN_LINES;
          drawn += Math.min(file.lines.length, LINES_AT_ONCE);
          // A file that becomes a link is both removed and added.
          return (
            <File key={`${file.status} ${file.path}`} file={file} startsOpen={startsOpen}>
              <Lines lines={file.lines} language={languageOf(file.path)} remarks={remarks?.(file.path)} />
            </File>
          );
        });
      }}
    </Portions>
  );
}
