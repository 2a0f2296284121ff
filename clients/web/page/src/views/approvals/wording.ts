import type { Question } from "../../api/schema";
import { EDITORS } from "../transcript/edits";
import { t } from "./strings";

export const nameOf = ({ session, permission, asked }: Question): string =>
  `${session}/${permission?.question ?? asked?.call_id}`;

export function headingOf({ permission }: Question): string {
  if (!permission) return t.question;
  const { tool } = permission;
  return tool === "exit_plan_mode"
    ? t.plan
    : tool === "run_shell"
      ? t.command
      : EDITORS.includes(tool)
        ? t.edit
        : t.tool(tool);
}
