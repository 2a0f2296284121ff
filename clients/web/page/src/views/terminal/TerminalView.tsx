import { Power, RotateCw, Shield } from "lucide-react";
import { useEvents } from "../../api/tree";
import { useCell } from "../../cell";
import type { SessionProps } from "../../shell/views";
import { Badge, Button, ErrorNote, IconButton, Note } from "../../ui";
import { Warnings } from "../parts/Facts";
import { Jobs } from "./Jobs";
import { shellOf } from "./shell";
import { t } from "./strings";

/** What a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "Ctrl-C": "\x03", "Ctrl-D": "\x04", "↑": "\x1b[A", "↓": "\x1b[B" };

export default function TerminalView({ session }: SessionProps) {
  const shell = shellOf(session.id);
  const state = useCell(shell.state);
  const warnings = useCell(shell.warnings);
  const level = useEvents(session.id).findLast((event) => event.type === "turn.started")?.data.sandbox;
  const isOver = state.is === "ended" || state.is === "broken";
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-11 shrink-0 items-center gap-2 border-b pr-2 pl-4">
        <h2 title={session.workspace} className="truncate font-mono text-xs">
          {session.workspace}
        </h2>
        {level && (
          <Badge tone={level === "unrestricted" ? "warn" : "neutral"}>
            <Shield className="size-3" />
            {t.sandbox(level.replace("_", "-"))}
          </Badge>
        )}
        <span className="flex-1" />
        <span className="text-xs whitespace-nowrap text-muted max-lg:hidden">{t.leave}</span>
        {isOver ? (
          <Button small icon={RotateCw} onClick={() => shell.start()}>
            {t.again}
          </Button>
        ) : (
          <IconButton icon={Power} label={t.end} onClick={() => shell.end()} />
        )}
      </div>
      {warnings.length > 0 && (
        <div role="status" tabIndex={0} className="max-h-1/4 shrink-0 overflow-y-auto px-3 pt-3">
          <Warnings warnings={warnings} />
        </div>
      )}
      {isOver && (
        <div role="status" className="px-3 pt-3">
          {state.is === "broken" ? (
            <ErrorNote error={state.error} />
          ) : (
            <Note tone="neutral">{t.ended(state.status)}</Note>
          )}
        </div>
      )}
      <div
        ref={shell.showIn}
        role="group"
        aria-label={t.shell}
        className="isolate my-2 ml-4 min-h-0 flex-1 overflow-hidden [&_.xterm-viewport]:bg-page!"
      />
      <div role="group" aria-label={t.keys} className="flex gap-1.5 px-3 pb-2 md:hidden">
        {Object.entries(KEYS).map(([name, keys]) => (
          <Button key={name} small className="flex-1" onClick={() => shell.press(keys)}>
            {name}
          </Button>
        ))}
      </div>
      <Jobs />
    </div>
  );
}
