/** The supervisor acts on these once for each id, even if it is killed in between. */
const REPEATABLE = /^\/api\/sessions(\/[^/]+\/(prompt|resume|fork|answer|respond))?$/;
const PAUSES_MS = [500, 1000, 2000, 4000, 8000, 15_000, 30_000];

/** `fetch` for a link that may break: a message or an answer is sent again, under the same id. */
export async function persistent(request: Request): Promise<Response> {
  if (request.method !== "POST" || !REPEATABLE.test(new URL(request.url).pathname)) return fetch(request);
  request.headers.set("stell-request-id", crypto.randomUUID());
  for (const pause of PAUSES_MS) {
    try {
      return await fetch(request.clone());
    } catch (cause) {
      if (!(cause instanceof TypeError)) throw cause;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return fetch(request);
}
