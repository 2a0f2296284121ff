import { useQuery } from "@tanstack/react-query";
import { readLog } from "../../api/events";
import type { PermissionRequested } from "../../api/schema";
import { sessions } from "../../api/sessions";
import { exact } from "../../text/clean";
import { Code, ErrorNote, languageOf, Markdown } from "../../ui";
import { EditPreview } from "../transcript/EditPreview";
import { editOf, EDITORS } from "../transcript/edits";

/** A call that waits is near the end of its log. */
const LOOK_BACK = 300;

/** A question names only the file. What would be written there is in the call's arguments. */
async function readArguments(session: string, call: string): Promise<string> {
  for (const after of new Set([Math.max(0, (sessions.get()?.get(session)?.seq ?? 0) - LOOK_BACK), 0])) {
    for (const { type, data } of (await readLog(session, after)).toReversed()) {
      const hasThem = type === "model.tool_call_requested" || type === "hook.completed";
      if (hasThem && data.call_id === call && data.arguments) return data.arguments;
    }
  }
  return "";
}

/** Exactly what would be done. */
export function Subject({ session, request }: { session: string; request: PermissionRequested }) {
  const { tool, subject, call_id, question } = request;
  const { data, error } = useQuery({
    queryKey: ["arguments", session, question, call_id],
    queryFn: () => readArguments(session, call_id),
    enabled: EDITORS.includes(tool),
    staleTime: Infinity,
  });
  if (tool === "exit_plan_mode") return <Markdown text={subject} className="text-base" />;
  const edit = data ? editOf(tool, data) : undefined;
  return (
    <>
      <Code wrap text={exact(subject)} language={tool === "run_shell" ? "bash" : undefined} />
      {edit && <EditPreview lines={edit} language={languageOf(subject)} />}
      {error && <ErrorNote error={error} />}
    </>
  );
}
