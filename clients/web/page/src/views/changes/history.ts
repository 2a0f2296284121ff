import type { Checkpoint, Event } from "../../api/schema";

/** A checkpoint at which the agent changed files. */
export interface Step extends Checkpoint {
  /** The checkpoint that it built on, which after an undo is not the one before it. Zero is the start. */
  from: number;
  undone: boolean;
}

export interface Turn {
  /** Of its `turn.started`. */
  seq: number;
  /** Counts from 1. */
  number: number;
  prompt: string;
  steps: Step[];
}

export interface History {
  turns: Turn[];
  canRedo: boolean;
}

/** Sorts the listed checkpoints into turns, and works out which of them still stand. */
export function historyOf(events: readonly Event[], checkpoints: readonly Checkpoint[]): History {
  const listed = new Map(checkpoints.filter(({ cause }) => cause !== "start").map((it) => [it.id, it]));
  const steps = new Map<number, Step>();
  const turns: Turn[] = [];
  /** After which event the files stood at which step. */
  const heads: { seq: number; step: number }[] = [];
  const headAfter = (seq: number) => heads.findLast((head) => head.seq <= seq)?.step ?? 0;
  let [started, undos] = [-1, 0];
  for (const { type, data, seq = 0 } of events) {
    const checkpoint = listed.get(seq);
    if (type === "turn.started") {
      [started, undos] = [seq, 0];
    } else if (type === "user.message" && seq === started + 1 && data.author !== "stell") {
      // A turn with no words of its own goes on with the one before it.
      turns.push({ seq: started, number: turns.length + 1, prompt: data.text, steps: [] });
    } else if (type === "restore.started") {
      undos += data.redo ? -1 : 1;
      if (data.files_seq !== null) heads.push({ seq, step: headAfter(data.files_seq) });
    } else if (checkpoint) {
      const step = { ...checkpoint, from: headAfter(seq), undone: true };
      // A merge that the user asked for has a session of its own, with no turn.
      if (turns.length === 0) turns.push({ seq: 0, number: 1, prompt: checkpoint.summary, steps: [] });
      turns.at(-1)?.steps.push(step);
      steps.set(seq, step);
      heads.push({ seq, step: seq });
    }
  }
  for (let step = steps.get(headAfter(Infinity)); step; step = steps.get(step.from)) step.undone = false;
  return { turns, canRedo: undos > 0 };
}
