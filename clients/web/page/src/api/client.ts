import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { strings } from "../text/language";
import { persistent } from "./retry";
import type { paths } from "./schema";

const t = strings(
  {
    unreachable: "Cannot reach stell web.",
    start: "Start it again, and open the address that it prints.",
    offline: "Cannot reach the supervisor.",
  },
  {
    unreachable: "无法连接 stell web。",
    start: "请重新启动，并打开它输出的地址。",
    offline: "无法连接监管进程。",
  },
);

/** The page comes from a supervisor's TLS port, and not from `stell web`. */
export const isOverTls = typeof location !== "undefined" && location.protocol === "https:";

/** What the server says when a request fails. */
export class Problem extends Error {
  /** As in gRPC, such as `not_found`. */
  readonly code: string;
  readonly hint: string;
  /** The HTTP status, or zero if there was none. */
  readonly status: number;

  constructor(body: unknown, status = 0) {
    const { code, message, hint } = (body ?? {}) as { code?: string; message?: string; hint?: string };
    super(message ?? (typeof body === "string" && body ? body : `HTTP ${status}`));
    this.code = code ?? "";
    this.hint = hint ?? "";
    this.status = status;
  }
}

export const api = createClient<paths>(isOverTls ? { fetch: persistent } : {});

/** The answer to a request of `api`. It throws a `Problem` if there is none. */
export async function call<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (!(cause instanceof TypeError)) throw cause;
    throw new Problem(isOverTls ? { message: t.offline } : { message: t.unreachable, hint: t.start });
  });
  if (!response.ok) throw new Problem(error, response.status);
  return data as T;
}

/** The options of a request whose only parameter is the session. */
export const of = (session: string) => ({ params: { path: { session } } });

// The server is mostly on this machine: it is there when the browser is offline, and its errors do not pass.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});
