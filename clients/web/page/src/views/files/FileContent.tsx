import { Binary, FileX } from "lucide-react";
import { useMemo } from "react";
import { api, call, Problem } from "../../api/client";
import { bytes } from "../../text/units";
import { Button, CopyButton, Empty, Failure, languageOf, Loading } from "../../ui";
import { LINES_AT_ONCE, LineText } from "../diff/Lines";
import { usePieces } from "../parts/pieces";
import { Portions } from "../parts/Portions";
import { t } from "./strings";

export function FileContent({ session, seq, path }: { session: string; seq: number; path: string }) {
  const { content, error, more } = usePieces(["file", session, seq, path], (offset) =>
    call(
      api.GET("/api/sessions/{session}/file", {
        params: { path: { session }, query: { seq, path, offset } },
      }),
    ),
  );
  const text = content?.text;
  const lines = useMemo(() => text?.replace(/\r?\n$/, "").split(/\r?\n/), [text]);
  const body = () => {
    if (error instanceof Problem && error.status === 404) return <Empty icon={FileX} title={t.absent} />;
    if (error) return <Failure error={error} />;
    if (!content) return <Loading />;
    if (!lines) return <Empty icon={Binary} title={t.binary} />;
    return (
      <div
        role="region"
        aria-label={path}
        tabIndex={0}
        className="min-h-0 flex-1 overflow-y-auto py-2 font-mono text-xs/5 [font-variant-ligatures:none]"
      >
        <Portions items={lines} size={LINES_AT_ONCE}>
          {(shown) =>
            shown.map((line, at) => (
              <div key={at} className="flex pr-3">
                <span className="w-12 shrink-0 pr-3 text-right text-muted select-none">{at + 1}</span>
                <span className="min-w-0 whitespace-pre-wrap [tab-size:4] wrap-anywhere">
                  <LineText text={line} language={languageOf(path)} />
                </span>
              </div>
            ))
          }
        </Portions>
      </div>
    );
  };
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      <div className="flex h-9 shrink-0 items-center gap-2 border-b bg-sunken pr-1.5 pl-3 text-xs">
        <span className="min-w-0 flex-1 truncate font-mono font-medium">{path}</span>
        {content && <span className="text-muted">{bytes(content.size)}</span>}
        {text &&
          (more ? (
            <Button small onClick={more}>
              {t.more}
            </Button>
          ) : (
            <CopyButton text={text} />
          ))}
      </div>
      {body()}
    </div>
  );
}
