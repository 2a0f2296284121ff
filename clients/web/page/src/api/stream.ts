import { EventSourceParserStream } from "eventsource-parser/stream";
import { Problem } from "./client";

/**
 * Reads the responses of a streaming call, which an `EventSource` cannot do for a POST.
 * It resolves to whether the stream has ended, as against broken off, and throws the server's `Problem`.
 */
export async function readStream<T>(
  body: ReadableStream<Uint8Array<ArrayBuffer>> | null | undefined,
  take: (response: T) => void,
): Promise<boolean> {
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  const reader = events?.getReader();
  for (;;) {
    const next = (await reader?.read().catch(() => undefined))?.value;
    if (!next) return false;
    if (next.event === "end") return true;
    if (next.event === "problem") throw new Problem(JSON.parse(next.data));
    take(JSON.parse(next.data) as T);
  }
}
