import type { KeyboardEvent, Ref } from "react";
import { Button } from "../../ui";
import { type Input, keyInput } from "./inputs";
import { t } from "./strings";

/** What a phone's keyboard lacks, or does not report in an empty field. */
const KEYS = {
  Escape: "Escape",
  Tab: "Tab",
  "⌫": "Backspace",
  "↑": "ArrowUp",
  "↓": "ArrowDown",
  "↵": "Enter",
};

/** A field whose keys go to the page. Text that is pasted or composed in it goes there once it is whole. */
export function Keyboard({ send, ref }: { send: (input: Input) => void; ref: Ref<HTMLTextAreaElement> }) {
  const pass = (field: HTMLTextAreaElement) => {
    if (field.value) send({ text: field.value });
    field.value = "";
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const input = keyInput(event.nativeEvent);
    if (!input) return;
    event.preventDefault();
    send(input);
  };
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-x-3 gap-y-2 border-t px-3 py-2">
      <textarea
        ref={ref}
        rows={1}
        aria-label={t.type}
        placeholder={t.type}
        // On a phone, the keyboard would cover the page.
        autoFocus={matchMedia("(pointer: fine)").matches}
        autoCapitalize="off"
        autoComplete="off"
        autoCorrect="off"
        spellCheck={false}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget, nativeEvent }) => nativeEvent.isComposing || pass(currentTarget)}
        onCompositionEnd={({ currentTarget }) => pass(currentTarget)}
        className="field flex-1 resize-none"
      />
      <span className="text-xs text-muted max-md:hidden">{t.leave}</span>
      <div role="group" aria-label={t.keys} className="flex w-full gap-1.5 md:hidden">
        {Object.entries(KEYS).map(([label, key]) => (
          <Button
            key={key}
            small
            aria-label={key}
            className="flex-1"
            // The field keeps the focus, and so the keyboard stays up.
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => send({ key: { key } })}
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}
