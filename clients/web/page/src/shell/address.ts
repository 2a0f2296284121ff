import { useSearchParams } from "wouter";

/** The address of one of a session's views. */
export function sessionPath(
  session: string,
  view = "transcript",
  query?: Record<string, string | number>,
): string {
  const search = new URLSearchParams(
    Object.entries(query ?? {}).map(([name, value]) => [name, String(value)]),
  ).toString();
  return `/sessions/${session}${view === "transcript" ? "" : `/${view}`}${search && `?${search}`}`;
}

/** State that is kept in the address, and so survives a reload. It is empty when unset. */
export function useParam(name: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  };
  return [params.get(name) ?? "", set];
}
