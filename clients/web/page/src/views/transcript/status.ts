import type { ContextSize, Event, OverridesInput, PlanStep } from "../../api/schema";

export type Activity =
  | { kind: "working" | "thinking" }
  | { kind: "delayed"; reason: string }
  | { kind: "checking"; command: string };

/** Where a session stands after some events. */
export interface Status {
  /** Unset between turns. */
  activity?: Activity;
  /** When the last turn began. */
  since: string;
  plan: PlanStep[];
  context?: ContextSize;
  /** The choices of the last turn that the next one keeps. Limits and checks are for one turn only. */
  choices: OverridesInput;
}

export function statusOf(events: readonly Event[]): Status {
  const status: Status = { since: "", plan: [], choices: {} };
  // Workers also run between turns, for an undo or the user's own command.
  const proceed = (activity: Activity) => (status.activity &&= activity);
  for (const { type, data, time } of events) {
    switch (type) {
      case "turn.started": {
        const { model, mode, sandbox } = data.overrides ?? {};
        Object.assign(status, {
          activity: { kind: "working" },
          since: time,
          plan: [],
          choices: { model, mode, sandbox },
        });
        break;
      }
      case "turn.completed":
      case "turn.failed":
        status.activity = undefined;
        break;
      case "mode.changed":
        status.choices.mode = data.mode;
        break;
      case "plan.updated":
        status.plan = data.steps;
        break;
      case "restore.started":
        if (data.conversation_seq != null) status.plan = [];
        break;
      case "context.built":
        status.context = data.size;
        break;
      case "session.compacted":
        if (status.context && data.summary) status.context = { ...status.context, total: data.tokens_after };
        break;
      case "model.requested":
        proceed({ kind: "thinking" });
        break;
      case "model.waiting":
        proceed({ kind: "delayed", reason: data.reason });
        break;
      case "verify.started":
        proceed({ kind: "checking", command: data.command });
        break;
      case "model.completed":
      case "verify.completed":
        proceed({ kind: "working" });
    }
  }
  return status;
}
