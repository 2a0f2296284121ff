// A scripted model that speaks OpenAI's chat API. Unlike the `script` provider, it can stop in mid-reply.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

export interface Reply {
  reasoning?: string;
  /** A list is streamed piece by piece, and each promise in it is waited for. */
  text?: string | (string | Promise<unknown>)[];
  /** A reply without calls ends the turn. */
  calls?: [tool: string, args: object][];
  /** A pause before each piece of text. */
  paceMs?: number;
}

/** Replies by a part of the conversation's first message. The first key that fits is played. */
export type Script = Record<string, Reply[]>;

interface Request {
  messages: { role: string; content: unknown }[];
  tools?: unknown[];
  tool_choice?: string;
}

const BYTES_PER_TOKEN = 4;

function replyTo({ messages, tools, tool_choice }: Request, script: Script): Reply | undefined {
  if (!tools?.length || tool_choice === "none") return { text: "A summary of the work so far." };
  const first = JSON.stringify(messages.find(({ role }) => role === "user")?.content);
  const replies = Object.entries(script).find(([part]) =>
    first.includes(JSON.stringify(part).slice(1, -1)),
  )?.[1];
  return replies?.[messages.filter(({ role }) => role === "assistant").length];
}

let lastCall = 0;

async function stream(reply: Reply, promptBytes: number, response: ServerResponse): Promise<void> {
  const send = (delta: object, finish_reason?: string, usage?: object) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ role: "assistant", reasoning_content: reply.reasoning });
  for (const piece of [reply.text ?? []].flat()) {
    if (reply.paceMs) await pause(reply.paceMs);
    if (typeof piece === "string") send({ content: piece });
    else await piece;
  }
  reply.calls?.forEach(([name, args], index) => {
    const call = {
      index,
      id: `call_${++lastCall}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    };
    send({ tool_calls: [call] });
  });
  send({}, reply.calls ? "tool_calls" : "stop", {
    prompt_tokens: Math.ceil(promptBytes / BYTES_PER_TOKEN),
    completion_tokens: Math.ceil(JSON.stringify(reply).length / BYTES_PER_TOKEN),
  });
  response.end("data: [DONE]\n\n");
}

export async function startModel(script: Script) {
  /** The body of each request, oldest first. */
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const answer = async () => {
      if (request.method === "GET")
        return void response.end(JSON.stringify({ data: [{ id: "coder" }, { id: "quick" }] }));
      const body = await readText(request);
      requests.push(body);
      const reply = replyTo(JSON.parse(body) as Request, script);
      if (reply) await stream(reply, body.length, response);
      else
        response.writeHead(400).end(JSON.stringify({ error: { message: "the script has no such reply" } }));
    };
    answer().catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close };
}

/** A place in a reply's text at which it stops, until `open` is called. */
export function gate(): Promise<void> & { open: () => void } {
  const { promise, resolve } = Promise.withResolvers<void>();
  return Object.assign(promise, { open: resolve });
}
