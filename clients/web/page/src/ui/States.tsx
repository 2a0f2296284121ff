import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Problem } from "../api/client";
import { TINT, type Tone } from "./Badge";
import { Button } from "./Button";
import { t } from "./strings";

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="m-auto flex max-w-md flex-col items-center px-6 py-14 text-center">
      <div className="mb-3 rounded-xl border bg-sunken p-2.5 text-muted">
        <Icon className="size-5" />
      </div>
      <p className="text-base font-medium">{title}</p>
      {children && <div className="mt-1 whitespace-pre-line text-muted wrap-anywhere">{children}</div>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div role="status" aria-busy className="m-auto flex items-center justify-center gap-2 p-10 text-muted">
      <LoaderCircle className="animate-spin" />
      {t.loading}
    </div>
  );
}

export function Note({ tone = "warn", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div
      role={tone === "bad" ? "alert" : undefined}
      className={`flex gap-2 rounded-lg px-3 py-2 ${TINT[tone]}`}
    >
      <CircleAlert className="mt-0.5" />
      <div className="min-w-0 flex-1 whitespace-pre-wrap wrap-anywhere">{children}</div>
    </div>
  );
}

/** An error's message, and its hint on a line of its own. */
export function explain(error: Error): string {
  return error instanceof Problem && error.hint ? `${error.message}\n${error.hint}` : error.message;
}

export function ErrorNote({ error }: { error: Error }) {
  return <Note tone="bad">{explain(error)}</Note>;
}

/** An error that stands in for a whole view. */
export function Failure({ error, onRetry }: { error: Error; onRetry?: () => void }) {
  return (
    <div role="alert" className="m-auto">
      <Empty
        icon={CircleAlert}
        title={t.failed}
        action={onRetry && <Button onClick={onRetry}>{t.retry}</Button>}
      >
        {explain(error)}
      </Empty>
    </div>
  );
}

/** A query's data, or else that it is loading or has failed. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} onRetry={() => void query.refetch()} /> : <Loading />;
}
