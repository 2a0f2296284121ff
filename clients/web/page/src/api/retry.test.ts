import { afterEach, expect, test, vi } from "vitest";
import { persistent } from "./retry";

afterEach(() => {
  vi.unstubAllGlobals();
});

test("a prompt whose answer is lost is sent again under its id, and a command line is not", async () => {
  const ids: (string | null)[] = [];
  vi.stubGlobal("fetch", (request: Request) => {
    ids.push(request.headers.get("stell-request-id"));
    return ids.length === 2 ? Promise.resolve(new Response()) : Promise.reject(new TypeError("lost"));
  });
  const post = (path: string) =>
    persistent(new Request(`https://stell.invalid/api/sessions/a/${path}`, { method: "POST", body: "{}" }));

  await post("prompt");
  await expect(post("shell")).rejects.toThrow("lost");

  expect(ids).toEqual([expect.any(String), ids[0], null]);
});
