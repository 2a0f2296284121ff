import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

/** Something that is drawn only once it is opened. */
export function Fold({
  summary,
  open: startsOpen = false,
  children,
}: {
  summary: ReactNode;
  open?: boolean;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <div className="card min-w-0">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex min-h-8 w-full items-center gap-1.5 rounded-lg px-2 text-left"
      >
        <ChevronRight className={`size-3.5 text-muted ${open ? "rotate-90" : ""}`} />
        {summary}
      </button>
      {open && <div className="flex flex-col gap-2 px-2 pb-2">{children}</div>}
    </div>
  );
}
