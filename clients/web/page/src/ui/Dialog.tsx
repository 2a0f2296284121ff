import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button, IconButton } from "./Button";
import { ErrorNote } from "./States";
import { t } from "./strings";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ReactNode;
}

/** Opens a `<dialog>` as a modal for as long as it is mounted, and then gives the focus back. */
export function useModal() {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => before?.focus();
  }, []);
  return ref;
}

export function Dialog({ title, onClose, wide, children }: Props) {
  const ref = useModal();
  const heading = useId();
  return (
    <dialog
      ref={ref}
      aria-labelledby={heading}
      onClose={(event) => event.target === ref.current && onClose()}
      onMouseDown={(event) => event.target === ref.current && onClose()}
      className={`mx-auto mt-[10dvh] max-h-[80dvh] w-[calc(100%-1.5rem)] flex-col rounded-xl border bg-raised text-left text-sm text-ink shadow-float backdrop:bg-[#0b0c1066] open:flex ${wide ? "max-w-4xl" : "max-w-lg"}`}
    >
      <div className="flex items-center gap-2 py-3 pr-3 pl-5">
        <h2 id={heading} className="min-w-0 flex-1 truncate text-base font-semibold">
          {title}
        </h2>
        <IconButton icon={X} label={t.close} onClick={onClose} />
      </div>
      <div className="min-h-0 overflow-y-auto px-5 pb-5">{children}</div>
    </dialog>
  );
}

interface ConfirmProps extends Props {
  /** The words on the button that goes ahead. */
  action: string;
  onConfirm: () => void;
  danger?: boolean;
  busy?: boolean;
  error?: Error | null;
}

/** A dialog that is a form: Enter in a field goes ahead. */
export function Confirm({ action, onConfirm, danger, busy, error, children, ...dialog }: ConfirmProps) {
  return (
    <Dialog {...dialog}>
      <form
        className="flex flex-col gap-3"
        onSubmit={(event) => {
          event.preventDefault();
          onConfirm();
        }}
      >
        {children}
        {error && <ErrorNote error={error} />}
        <div className="mt-1 flex justify-end gap-2">
          <Button onClick={dialog.onClose}>{t.cancel}</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} busy={busy}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
