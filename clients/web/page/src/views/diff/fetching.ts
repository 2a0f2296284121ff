import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call, of } from "../../api/client";
import { useEvents } from "../../api/tree";
import { readPatch } from "./patch";

/** Two checkpoints of a session. Zero is its start, or its last. */
export interface Range {
  session: string;
  from: number;
  to: number;
}

/** The `seq` of a session's last checkpoint, which tells when its files have changed. */
export function useFilesVersion(session: string): number {
  return useEvents(session).findLast((event) => event.type === "checkpoint.created")?.seq ?? 0;
}

export function useCheckpoints(session: string) {
  return useQuery({
    queryKey: ["checkpoints", session, useFilesVersion(session)],
    queryFn: () => call(api.GET("/api/sessions/{session}/checkpoints", of(session))),
    placeholderData: keepPreviousData,
  });
}

export function useDiff({ session, from, to }: Range) {
  const version = useFilesVersion(session);
  const range = `${session} ${from} ${to}`;
  const params = { path: { session }, query: { from, to } };
  return useQuery({
    queryKey: ["diff", range, to || version],
    queryFn: async () =>
      readPatch((await call(api.GET("/api/sessions/{session}/diff", { params, parseAs: "text" }))) ?? ""),
    // While an agent works, the same range stays on the screen until its next version has come.
    placeholderData: (last, query) => (query?.queryKey[1] === range ? last : undefined),
    staleTime: Infinity,
    gcTime: 10_000,
  });
}
