import type { ReactNode } from "react";

export function Rows({ children }: { children: ReactNode }) {
  return <ul className="card divide-y overflow-clip">{children}</ul>;
}

interface Props {
  /** A name and its badges. */
  head: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Row({ head, actions, children }: Props) {
  return (
    <li className="flex flex-col gap-1 px-4 py-2.5 wrap-anywhere">
      <div className="flex flex-wrap items-center gap-2">
        <div className="flex min-h-7 min-w-0 flex-auto flex-wrap items-center gap-x-2 gap-y-1">{head}</div>
        {actions && <div className="ml-auto flex flex-wrap items-center gap-1.5">{actions}</div>}
      </div>
      {children}
    </li>
  );
}

/** A tab's label with the number of things behind it. */
export function Counted({ label, count }: { label: string; count?: number }) {
  return (
    <>
      {label}
      {!!count && <span className="text-xs font-normal text-muted tabular-nums">{count}</span>}
    </>
  );
}
