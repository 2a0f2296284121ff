import type { Event } from "../../api/schema";
import { sessionPath } from "../../shell/address";
import { clock, count, duration } from "../../text/units";
import { t as choices } from "../composer/strings";
import { t } from "./strings";

export interface Remark {
  text: string;
  warns?: boolean;
  /** Where to learn more. */
  href?: string;
}

/** The one line that an event adds to a conversation, if it adds one. */
export function noteOf({ type, data, session, time }: Event): Remark | undefined {
  const quiet = (text: string, href?: string) => ({ text, href });
  const warning = (text: string) => ({ text, warns: true });
  switch (type) {
    case "session.created":
      return data.forked_from ? quiet(t.forked, sessionPath(data.forked_from)) : undefined;
    case "turn.started": {
      if (!data.trigger) return undefined;
      const { schedule, goal, number } = data.trigger;
      return goal
        ? quiet(t.byGoal(number), `/goals?id=${goal}`)
        : quiet(t.bySchedule(number), `/schedules?id=${schedule}`);
    }
    case "session.warning":
      return warning(data.message);
    case "model.completed":
      return data.stop === "truncated" || data.stop === "refused" ? warning(t.stop[data.stop]) : undefined;
    case "mode.changed":
      return quiet(t.modeChanged(choices.modes[data.mode]));
    case "worker.lost":
      return warning(t.workerLost(data.cause));
    case "restore.started": {
      const what = data.conversation_seq == null ? "files" : data.files_seq == null ? "conversation" : "both";
      return quiet((data.redo ? t.redone : t.undone)[what]);
    }
    case "job.started":
      return quiet(t.jobStarted(data.job), sessionPath(session, "terminal"));
    case "job.ended":
      return quiet(t.jobEnded(data.job, data.detail));
    case "worktree.saved":
      if (data.note) return warning(data.note);
      return data.branches.length ? quiet(t.committed(data.branches.join(", "))) : undefined;
    case "skill.loaded":
      return data.call_id ? undefined : quiet(t.loaded(data.name));
    case "instructions.loaded":
      return quiet(t.loaded(data.path));
    case "hook.completed":
      return data.blocked ? warning(t.hookBlocked(data.event, data.reason)) : undefined;
    case "memory.candidate_created":
      return quiet(t.proposed(data.text), "/memory");
    case "memory.recalled":
      return data.ids.length ? quiet(t.recalled(data.ids.join(", ")), "/memory") : undefined;
    case "gateway.served": {
      const { api, model, outcome, usage, duration_ms } = data;
      const tokens = usage ? [t.tokensInAndOut(count(usage.input_tokens), count(usage.output_tokens))] : [];
      const facts = [clock(time), `${model} ${t.served[outcome]}`, ...tokens, duration(duration_ms), api];
      return { text: facts.join(" · "), warns: outcome === "failed" };
    }
    default:
      return undefined;
  }
}
