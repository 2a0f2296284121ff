import { ChevronRight, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  icon: LucideIcon;
  label: string;
  detail?: string;
  /** The detail is a path or a command. */
  code?: boolean;
  marks?: ReactNode;
  /** Whether it is open until the user says otherwise. */
  open?: boolean;
  /** Called only while it is open. */
  children: () => ReactNode;
}

/** One quiet line that opens. */
export function Disclosure({ icon: Icon, label, detail, code, marks, open = false, children }: Props) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <div>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => choose(!isOpen)}
        className="group/line -mx-2 flex h-7 w-[calc(100%+1rem)] items-center gap-2 rounded-md px-2 text-left text-muted hover:bg-sunken"
      >
        <Icon className="size-3.5" />
        <span className={`truncate ${detail ? "max-w-[55%] shrink-0 font-medium text-ink" : ""}`}>
          {label}
        </span>
        {detail && <span className={`truncate ${code ? "font-mono text-xs" : ""}`}>{detail}</span>}
        <ChevronRight
          className={`size-3.5 ${isOpen ? "rotate-90" : "opacity-0 group-hover/line:opacity-100 group-focus-visible/line:opacity-100"}`}
        />
        <span className="ml-auto flex shrink-0 items-center gap-2 text-xs tabular-nums">{marks}</span>
      </button>
      {isOpen && <div className="mt-1 mb-2 flex flex-col gap-1.5 md:ml-5.5">{children()}</div>}
    </div>
  );
}
