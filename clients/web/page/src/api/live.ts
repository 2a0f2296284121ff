import type { Event } from "./schema";

/** What a session has streamed, and its log does not hold yet. */
export interface Live {
  text: string;
  reasoning: string;
  /** The end of each running command's output, by its call. */
  outputs: ReadonlyMap<string, string>;
}

export const QUIET: Live = { text: "", reasoning: "", outputs: new Map() };
const OUTPUT_KEPT = 16_000;
const GAP = " … ";

/** Marks the place at which deltas may have been missed. The log will have the whole text. */
export function withGap({ text, reasoning, outputs }: Live): Live {
  const marked = (text: string) => (!text || text.endsWith(GAP) ? text : text + GAP);
  return {
    text: marked(text),
    reasoning: marked(reasoning),
    outputs: new Map([...outputs].map(([call, output]) => [call, marked(output)])),
  };
}

export function streamed(live: Live, event: Event): Live {
  switch (event.type) {
    case "model.delta":
      return { ...live, text: live.text + event.data.text, reasoning: live.reasoning + event.data.reasoning };
    case "tool.delta": {
      const output = (live.outputs.get(event.data.call_id) ?? "") + event.data.text;
      return { ...live, outputs: new Map(live.outputs).set(event.data.call_id, output.slice(-OUTPUT_KEPT)) };
    }
    case "model.requested":
    case "model.waiting":
    case "model.completed":
      return live.text || live.reasoning ? { ...live, text: "", reasoning: "" } : live;
    case "tool.completed":
    case "tool.failed": {
      const outputs = new Map(live.outputs);
      return outputs.delete(event.data.call_id) ? { ...live, outputs } : live;
    }
    case "worker.lost":
    case "turn.completed":
    case "turn.failed":
      return QUIET;
    default:
      return live;
  }
}
