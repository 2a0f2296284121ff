import { useMutation } from "@tanstack/react-query";
import { ArrowUp, ImagePlus, Square, X } from "lucide-react";
import { type DragEvent, type ReactNode, useRef, useState } from "react";
import { Link } from "wouter";
import { api, call, of } from "../../api/client";
import type { Mode, OverridesInput, Session } from "../../api/schema";
import { Dialog, ErrorNote, IconButton, Markdown, Note, toast } from "../../ui";
import { Restore } from "../changes/Restore";
import { Choices, useUsual } from "./Choices";
import { Editor } from "./Editor";
import { attach, type Attachment, imageOf, MEDIA_TYPES } from "./images";
import { t } from "./strings";
import { type Popup, submit } from "./submit";
import { TurnOptions } from "./TurnOptions";

interface Props {
  /** Without one, the first message makes a session. */
  session?: Session;
  directory: string;
  worktree?: boolean;
  running?: boolean;
  /** The choices of the last turn. */
  kept?: OverridesInput;
  onSent?: () => void;
  children?: ReactNode;
}

/** Unsent words, which outlast a change of view and a reload. */
function useDraft(name: string): [string, (text: string) => void] {
  const key = `stell.draft.${name}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? "");
  const write = (next: string) => {
    setText(next);
    if (next) sessionStorage.setItem(key, next);
    else sessionStorage.removeItem(key);
  };
  return [text, write];
}

export function Composer({ session, directory, worktree, running = false, kept, onSent, children }: Props) {
  const [text, setText] = useDraft(session?.id ?? "new");
  const [attached, setAttached] = useState<Attachment[]>([]);
  const [picked, setPicked] = useState<OverridesInput>({});
  const [popup, show] = useState<Popup>();
  const [error, setError] = useState<Error>();
  const picker = useRef<HTMLInputElement>(null);
  const usual = useUsual(directory);
  const choices = { ...kept, ...picked };

  const choose = ({ mode, ...rest }: OverridesInput) => {
    // A running turn logs its new mode, and the next one keeps it.
    if (mode && session && running)
      call(api.POST("/api/sessions/{session}/mode", { ...of(session.id), body: { mode } })).catch(toast);
    setPicked((before) => ({ ...before, ...rest, ...(mode && !running && { mode }) }));
  };
  // Once a turn has begun with what was picked, its log has the last word.
  const [wasRunning, setWasRunning] = useState(running);
  if (running !== wasRunning) {
    setWasRunning(running);
    if (running) setPicked({});
  }

  const sending = useMutation({
    mutationFn: (line: string) =>
      submit(line, {
        session,
        directory,
        worktree,
        overrides: running ? {} : choices,
        images: attached.map(imageOf),
        choose,
        show,
      }),
    onMutate: () => setError(undefined),
    onError: setError,
    onSuccess: () => {
      setText("");
      setAttached([]);
      onSent?.();
    },
  });
  const stopping = useMutation({
    mutationFn: (id: string) => call(api.POST("/api/sessions/{session}/cancel", { ...of(id), body: {} })),
    onError: setError,
  });
  const isEmpty = !text.trim();
  const send = () => !isEmpty && !sending.isPending && sending.mutate(text);

  const addFiles = async (files: File[]) => {
    let all = attached;
    for (const file of files) setAttached((all = [...all, await attach(file, all)]));
  };
  const onFiles = (files: File[]) => {
    setError(undefined);
    addFiles(files).catch(setError);
  };
  const onDrop = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  };
  const close = () => show(undefined);

  return (
    <div className="flex shrink-0 flex-col gap-2">
      {error && <ErrorNote error={error} />}
      {usual && !usual.model && !choices.model && (
        <Note>
          {t.noModel}{" "}
          <Link href="/settings" className="link">
            {t.settings}
          </Link>
        </Note>
      )}
      <div
        onDragOver={onDrop}
        onDrop={onDrop}
        className="relative rounded-xl border border-edge bg-raised shadow-xs has-[textarea:focus]:border-accent"
      >
        {attached.length > 0 && (
          <ul className="flex flex-wrap gap-2 px-3 pt-3">
            {attached.map((image, index) => (
              <li key={index} className="relative">
                <img
                  src={image.address}
                  alt={image.name}
                  className="size-16 rounded-lg border object-cover"
                />
                <IconButton
                  small
                  look="plain"
                  icon={X}
                  label={t.remove(image.name)}
                  onClick={() => setAttached(attached.toSpliced(index, 1))}
                  className="absolute -top-2 -right-2 size-6! rounded-full!"
                />
              </li>
            ))}
          </ul>
        )}
        <Editor
          text={text}
          directory={directory}
          roomy={!session}
          locked={sending.isPending}
          placeholder={running ? t.steer : session ? t.next : t.first}
          onChange={setText}
          onSend={send}
          onFiles={onFiles}
        />
        <div className="flex items-center gap-0.5 p-1.5 pr-2 pb-2">
          <input
            ref={picker}
            type="file"
            hidden
            multiple
            accept={MEDIA_TYPES.join()}
            onChange={({ target }) => {
              onFiles([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <IconButton small icon={ImagePlus} label={t.attach} onClick={() => picker.current?.click()} />
          <Choices
            choices={choices}
            usual={usual}
            onMode={(mode: Mode) => choose({ mode })}
            onOptions={() => show({ kind: "options" })}
          />
          <div className="ml-auto flex items-center gap-1.5">
            {children}
            {session && running && (
              <IconButton
                look="plain"
                icon={Square}
                label={t.stop}
                busy={stopping.isPending}
                onClick={() => stopping.mutate(session.id)}
                className="*:size-3 *:fill-current"
              />
            )}
            <IconButton
              look="primary"
              icon={ArrowUp}
              label={t.send}
              disabled={isEmpty}
              busy={sending.isPending}
              onClick={send}
            />
          </div>
        </div>
      </div>
      {popup?.kind === "options" && (
        <TurnOptions
          directory={directory}
          usual={usual?.model ?? ""}
          choices={choices}
          onChoose={choose}
          onClose={close}
        />
      )}
      {session && (popup?.kind === "undo" || popup?.kind === "redo") && (
        <Restore session={session.id} aim={popup.kind === "redo" ? "redo" : 0} onClose={close} />
      )}
      {popup?.kind === "report" && (
        <Dialog wide title={popup.title} onClose={close}>
          <Markdown text={popup.text} />
        </Dialog>
      )}
    </div>
  );
}
