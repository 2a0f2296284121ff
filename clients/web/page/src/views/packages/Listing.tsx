// What others have written, drawn so that nothing in it is hidden, reordered or cut.
import { useMemo } from "react";
import type { ReviewedFile } from "../../api/schema";
import { exact } from "../../text/clean";
import { bytes } from "../../text/units";
import { Badge, Highlighted, languageOf, Note } from "../../ui";
import { Fold } from "../parts/Fold";
import { Portions } from "../parts/Portions";
import { type CodeLine, linesOf, opened } from "./files";
import { t } from "./strings";

const LINES_AT_ONCE = 2000;

export function Sentences({ sentences }: { sentences: readonly string[] }) {
  return (
    <ul className="flex list-disc flex-col gap-1 pl-5 wrap-anywhere">
      {sentences.map((sentence, at) => (
        <li key={at}>{exact(sentence)}</li>
      ))}
    </ul>
  );
}

function Source({ path, lines }: { path: string; lines: CodeLine[] }) {
  return (
    <div
      role="group"
      aria-label={exact(path)}
      className="overflow-clip rounded-md bg-sunken py-2 font-mono text-xs/5 [font-variant-ligatures:none]"
    >
      <Portions items={lines} size={LINES_AT_ONCE}>
        {(shown) =>
          shown.map(({ text, hides }, at) => (
            // Clipped, or a stack of accents could blot out the lines above.
            <div key={at} className={`flex overflow-clip pr-3 ${hides ? "bg-warn-soft" : ""}`}>
              <span className="min-w-10 shrink-0 pr-3 text-right text-muted select-none">{at + 1}</span>
              <span className="min-w-0 whitespace-break-spaces [tab-size:4] wrap-anywhere">
                {hides ? text : <Highlighted text={text} language={languageOf(path)} />}
              </span>
            </div>
          ))
        }
      </Portions>
    </div>
  );
}

function Listing({ file, open }: { file: ReviewedFile; open?: boolean }) {
  const { path, size, executable, binary, text } = file;
  const lines = useMemo(() => linesOf(text), [text]);
  const hiding = lines.filter(({ hides }) => hides).length;
  return (
    <Fold
      open={open}
      summary={
        <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1 py-1">
          <code className="min-w-0 text-xs font-medium wrap-anywhere">{exact(path)}</code>
          <span className="text-xs text-muted">{bytes(size)}</span>
          {executable && <Badge>{t.executable}</Badge>}
          {binary && <Badge tone="warn">{t.binary}</Badge>}
          {hiding > 0 && <Badge tone="warn">{t.hiding(hiding)}</Badge>}
        </span>
      }
    >
      {binary ? <Note>{t.binaryAbout}</Note> : <Source path={path} lines={lines} />}
    </Fold>
  );
}

export function Listings({ files }: { files: readonly ReviewedFile[] }) {
  const open = opened(files);
  const shut = open.filter((isOpen) => !isOpen).length;
  return (
    <>
      {shut > 0 && <Note>{t.shut(shut)}</Note>}
      {files.map((file, at) => (
        <Listing key={file.path} file={file} open={open[at]} />
      ))}
    </>
  );
}
