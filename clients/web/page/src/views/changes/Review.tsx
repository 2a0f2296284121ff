import { Pencil, Send, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { api, call, of } from "../../api/client";
import type { Session } from "../../api/schema";
import { isBusy, learn, sessions } from "../../api/sessions";
import { useEvents } from "../../api/tree";
import { Button, IconButton, toast } from "../../ui";
import type { Remarks } from "../diff/Lines";
import { Act } from "../parts/Act";
import { statusOf } from "../transcript/status";
import { isAt, placeOf, type Remark, review } from "./remarks";
import { t } from "./strings";

function Editor({
  remark,
  onSave,
  onCancel,
}: {
  remark: Remark;
  onSave: (text: string) => void;
  onCancel: () => void;
}) {
  const [text, setText] = useState(remark.text);
  return (
    <div className="flex flex-col gap-2">
      <textarea
        autoFocus
        rows={2}
        aria-label={t.commentOn(placeOf(remark))}
        placeholder={t.commentHint}
        className="field w-full"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === "Escape") onCancel();
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) onSave(text);
        }}
      />
      <div className="flex justify-end gap-2">
        <Button small onClick={onCancel}>
          {t.cancel}
        </Button>
        <Button small look="primary" disabled={!text.trim()} onClick={() => onSave(text)}>
          {t.addComment}
        </Button>
      </div>
    </div>
  );
}

export interface Review {
  remarks: Remark[];
  remove: (gone: readonly Remark[]) => void;
  /** What makes the lines of one file take comments. */
  on: (agent: string, path: string) => Remarks;
}

/** The comments on a session's changes that are not sent yet. They outlive a reload. */
export function useReview(session: string): Review {
  const key = `stell.comments.v1.${session}`;
  const [remarks, setRemarks] = useState(() => JSON.parse(sessionStorage.getItem(key) ?? "[]") as Remark[]);
  const [editing, setEditing] = useState<(Remark & { opener: Element | null })[]>([]);
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(remarks)), [key, remarks]);
  const remove = (gone: readonly Remark[]) => setRemarks((all) => all.filter((it) => !gone.includes(it)));

  const on = (agent: string, path: string): Remarks => {
    const find = <T extends Remark>(list: T[], line: Remark["line"]) =>
      list.find((it) => isAt(it, { agent, path, line }));
    const onAdd = (line: Remark["line"]) => {
      const draft = {
        agent,
        path,
        line,
        text: find(remarks, line)?.text ?? "",
        opener: document.activeElement,
      };
      if (!find(editing, line)) setEditing([...editing, draft]);
    };
    const under = (line: Remark["line"]) => {
      const [draft, saved] = [find(editing, line), find(remarks, line)];
      const close = () => {
        setEditing(editing.filter((it) => it !== draft));
        (draft?.opener as HTMLElement | null)?.focus();
      };
      const save = (text: string) => {
        setRemarks([
          ...remarks.filter((it) => it !== saved),
          ...(text.trim() ? [{ agent, path, line, text }] : []),
        ]);
        close();
      };
      if (!draft && !saved) return null;
      return (
        <div className="border-y bg-panel p-2 font-sans text-sm @lg:pl-26">
          {draft ? (
            <Editor remark={draft} onSave={save} onCancel={close} />
          ) : (
            saved && (
              <div className="card flex items-start border-l-2 border-l-accent py-1 pr-1 pl-3">
                <p className="min-w-0 flex-1 py-1 whitespace-pre-wrap wrap-anywhere">{saved.text}</p>
                <IconButton small icon={Pencil} label={t.editComment} onClick={() => onAdd(line)} />
                <IconButton small icon={Trash2} label={t.deleteComment} onClick={() => remove([saved])} />
              </div>
            )
          )}
        </div>
      );
    };
    return { onAdd, under };
  };
  return { remarks, remove, on };
}

/** The session that can act on comments: a subagent whose task has ended takes no more words. */
function readerOf(session: Session): Session {
  const parent = sessions.get()?.get(session.parent ?? "");
  return parent && !isBusy(session) ? readerOf(parent) : session;
}

export function ReviewBar({ session, review: { remarks, remove } }: { session: Session; review: Review }) {
  const events = useEvents(session.id);
  if (remarks.length === 0) return null;
  const reader = readerOf(session);
  const send = async () => {
    const text = review(
      remarks.map((it) => ({ ...it, agent: it.agent || (reader === session ? "" : session.name) })),
    );
    // A new turn keeps the last one's mode and sandbox. Those of a running turn cannot be given again.
    const prompt = { text, overrides: isBusy(reader) ? {} : statusOf(events).choices };
    const answer = await call(
      api.POST("/api/sessions/{session}/prompt", { ...of(reader.id), body: { prompt } }),
    );
    if (answer.session) learn(answer.session);
    remove(remarks);
    toast(t.sent);
  };
  return (
    <div className="flex shrink-0 items-center gap-2 border-t bg-panel px-4 py-2">
      <p className="min-w-0 flex-1 truncate">
        <span className="font-medium">{t.comments(remarks.length)}</span>
        <span className="ml-2 font-mono text-xs text-muted max-sm:hidden">
          {remarks.map(placeOf).join(", ")}
        </span>
      </p>
      <Button look="quiet" onClick={() => remove(remarks)}>
        {t.discard}
      </Button>
      <Act look="primary" icon={Send} topic="sessions" run={send}>
        {t.send}
      </Act>
    </div>
  );
}
