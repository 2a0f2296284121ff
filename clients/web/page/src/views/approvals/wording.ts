import type { Question } from "../../api/schema";
import { EDITORS } from "../transcript/edits";
import { t } from "./strings";

export const nameOf = ({ session, permission, asked }: Question): string =>
  `${session}/${permission?.question ?? asked?.call_id}`;

export function headingOf({ permission }: Question): string {
  if (!permission) return t.question;
  const { tool, subject, rules } = permission;
  // A connection is asked about under the name of whatever tool may have made it.
  if (rules.includes(`host(${subject})`)) return t.host;
  return tool === "exit_plan_mode"
    ? t.plan
    : tool === "run_shell"
      ? t.command
      : EDITORS.includes(tool)
        ? t.edit
        : t.tool(tool);
}
