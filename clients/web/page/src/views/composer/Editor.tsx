import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useId, useLayoutEffect, useRef, useState } from "react";
import { t } from "./strings";
import { commandsIn, OWN_COMMANDS } from "./submit";

interface Props {
  text: string;
  placeholder: string;
  directory: string;
  /** It stands near the top of the page: it is taller, and its commands open downwards. */
  roomy: boolean;
  /** Its text is on its way. */
  locked: boolean;
  onChange: (text: string) => void;
  onSend: () => void;
  onFiles: (files: File[]) => void;
}

/** The box that grows with its text, and completes slash commands. */
export function Editor({ text, placeholder, directory, roomy, locked, onChange, onSend, onFiles }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  const list = useId();
  const [selected, select] = useState(0);
  const [dismissed, dismiss] = useState(false);
  const typed = dismissed ? undefined : /^\/([^\s/]*)$/.exec(text)?.[1];
  const commands = useQuery({ ...commandsIn(directory), enabled: typed !== undefined }).data ?? OWN_COMMANDS;
  const offered =
    typed === undefined
      ? []
      : commands
          .filter(({ name }) => name.startsWith(typed))
          .sort((a, b) => Number(b.name === typed) - Number(a.name === typed));
  const current = offered[selected] ?? offered[0];
  const hasKeyboard = !matchMedia("(pointer: coarse)").matches;

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "0";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const change = (next: string) => {
    select(0);
    dismiss(false);
    onChange(next);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey, ctrlKey, metaKey, nativeEvent } = event;
    if (nativeEvent.isComposing) return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    const enters = key === "Enter" && !shiftKey;
    if (current && step) select((selected + step + offered.length) % offered.length);
    else if (current && (key === "Tab" || (enters && current.name !== typed))) change(`/${current.name} `);
    else if (key === "Escape") return current ? dismiss(true) : box.current?.blur();
    else if (enters && (hasKeyboard || ctrlKey || metaKey)) onSend();
    else return;
    event.preventDefault();
  };

  return (
    <>
      {current && (
        <ul
          id={list}
          role="listbox"
          aria-label={t.commands}
          tabIndex={0}
          onMouseDown={(event) => event.preventDefault()}
          className={`card absolute inset-x-0 z-10 max-h-64 overflow-y-auto p-1 shadow-float ${roomy ? "top-full mt-2" : "bottom-full mb-2"}`}
        >
          {offered.map((command) => (
            <li
              key={command.name}
              id={`${list}${command.name}`}
              role="option"
              aria-selected={command === current}
              ref={command === current ? (row) => void row?.scrollIntoView({ block: "nearest" }) : undefined}
              onClick={() => change(`/${command.name} `)}
              className="flex h-8 cursor-pointer items-center gap-2 rounded-md px-2 whitespace-nowrap hover:bg-sunken aria-selected:bg-hover"
            >
              <span className="font-medium">/{command.name}</span>
              <span className="text-xs text-muted max-sm:hidden">{command.argument_hint}</span>
              <span className="ml-auto truncate text-muted">{command.description}</span>
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={box}
        data-composer
        rows={1}
        readOnly={locked}
        autoFocus={hasKeyboard && roomy}
        aria-label={t.message}
        aria-autocomplete="list"
        aria-controls={current && list}
        aria-activedescendant={current && `${list}${current.name}`}
        placeholder={placeholder}
        value={text}
        onChange={(event) => change(event.target.value)}
        onKeyDown={onKeyDown}
        onPaste={({ clipboardData }) => onFiles([...clipboardData.files])}
        className={`block max-h-[35dvh] w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none max-md:text-[1rem] ${roomy ? "min-h-22" : ""}`}
      />
    </>
  );
}
