import type { ReactNode } from "react";

/** The frame of a view that belongs to no session: a heading over a column that scrolls. */
export function Page({
  title,
  about,
  actions,
  children,
}: {
  title: string;
  about?: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto flex max-w-5xl flex-col gap-5 px-4 py-5 md:px-8 md:py-8">
        <div className="flex flex-wrap items-start gap-3">
          <div className="min-w-48 flex-1">
            <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
            {about && <p className="mt-0.5 text-muted">{about}</p>}
          </div>
          {actions && <div className="flex max-w-full flex-wrap items-center gap-2">{actions}</div>}
        </div>
        {children}
      </div>
    </div>
  );
}
