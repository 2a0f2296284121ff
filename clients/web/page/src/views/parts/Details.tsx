import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../ui";
import { t } from "./strings";

/** The root of a view that has `Details`. */
export const BESIDE = "flex min-h-0 flex-1 flex-col lg:flex-row";

/** A pane about the selection: beside the view, or on a narrow screen under it. */
export function Details({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <aside
      aria-label={title}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
      className="flex h-3/5 shrink-0 flex-col border-t border-t-edge bg-panel lg:h-auto lg:w-2/5 lg:max-w-2xl lg:border-t-0 lg:border-l"
    >
      <div className="flex items-center gap-2 border-b py-2 pr-2 pl-4">
        <h2 className="min-w-0 flex-1 truncate text-base font-semibold">{title}</h2>
        <IconButton icon={X} label={t.close} onClick={onClose} />
      </div>
      <div tabIndex={0} className="relative min-h-0 flex-1 overflow-y-auto">
        <div className="flex flex-col gap-4 p-4">{children}</div>
      </div>
    </aside>
  );
}

/** A headed piece of `Details`. */
export function Topic({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="flex min-w-0 flex-col gap-1.5">
      <h3 className="text-xs font-medium text-muted">{title}</h3>
      {children}
    </section>
  );
}
