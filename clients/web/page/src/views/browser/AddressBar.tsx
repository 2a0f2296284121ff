import { ArrowLeft, ArrowRight, RotateCw } from "lucide-react";
import { type FormEvent, useState } from "react";
import { exact } from "../../text/clean";
import { IconButton } from "../../ui";
import { addressOf, type Input } from "./inputs";
import { t } from "./strings";

const STEPS = [
  [-1, ArrowLeft, t.back],
  [1, ArrowRight, t.forward],
  [0, RotateCw, t.reload],
] as const;

/** Without `send` it only shows the address. */
export function AddressBar({ url, send }: { url: string; send?: (input: Input) => void }) {
  const [typed, setTyped] = useState<string>();
  const go = (event: FormEvent) => {
    event.preventDefault();
    if (typed?.trim()) send?.({ url: addressOf(typed) });
    setTyped(undefined);
  };
  return (
    <form onSubmit={go} className="flex min-w-0 flex-1 items-center gap-0.5 max-sm:basis-full">
      {STEPS.map(([history, icon, label]) => (
        <IconButton
          key={history}
          icon={icon}
          label={label}
          disabled={!send}
          onClick={() => send?.({ history })}
        />
      ))}
      <input
        aria-label={t.address}
        inputMode="url"
        enterKeyHint="go"
        autoCapitalize="off"
        autoComplete="off"
        spellCheck={false}
        readOnly={!send}
        value={typed ?? exact(url)}
        onChange={({ target }) => setTyped(target.value)}
        onFocus={({ target }) => target.select()}
        onBlur={() => setTyped(undefined)}
        onKeyDown={({ key }) => key === "Escape" && setTyped(undefined)}
        className="field ml-1 flex-1 read-only:border-line read-only:bg-sunken"
      />
    </form>
  );
}
