import { X } from "lucide-react";
import { Cell, useCell } from "../cell";
import { IconButton } from "./Button";
import { explain } from "./States";
import { t } from "./strings";

interface Toast {
  id: number;
  text: string;
  failed: boolean;
}

const SHOWN = 3;
const SHOWN_MS = 5000;
const toasts = new Cell<readonly Toast[]>([]);
let last = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((other) => other.id !== id));

/** Says something in a corner. An error stays until it is closed. */
export function toast(news: string | Error): void {
  const failed = news instanceof Error;
  const id = ++last;
  toasts.set([...toasts.get(), { id, failed, text: failed ? explain(news) : news }].slice(-SHOWN));
  if (!failed) setTimeout(dismiss, SHOWN_MS, id);
}

export function Toasts() {
  return (
    <div
      role="status"
      className="pointer-events-none fixed top-3 right-3 z-50 flex w-88 max-w-[calc(100%-1.5rem)] flex-col gap-2"
    >
      {useCell(toasts).map(({ id, text, failed }) => (
        <div
          key={id}
          className="card pointer-events-auto flex items-start gap-2 py-1.5 pr-1.5 pl-3 shadow-float"
        >
          <p className={`min-w-0 flex-1 py-1 whitespace-pre-line wrap-anywhere ${failed ? "text-bad" : ""}`}>
            {text}
          </p>
          <IconButton small icon={X} label={t.close} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
