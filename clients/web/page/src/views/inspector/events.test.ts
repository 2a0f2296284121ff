import { expect, test } from "vitest";
import type { Event } from "../../api/schema";
import { logOf } from "../parts/testing";
import { callOf, type Filter, gist, select } from "./events";

const call_id = "c";
const top = logOf(
  "top",
  ["model.tool_call_requested", { call_id, tool: "run_shell", summary: "git push" }, 10],
  ["permission.resolved", { call_id, allowed: false, reason: 'a "deny" rule' }, 20],
  ["tool.failed", { call_id, tool: "run_shell", output: "denied" }, 20],
  ["model.tool_call_requested", { call_id, tool: "grep", summary: "total" }, 40],
  ["tool.completed", { call_id, tool: "grep", output: "Cart.py" }, 50],
);
const logs = new Map([
  ["top", top],
  ["sub", logOf("sub", ["turn.failed", { message: "no model" }, 30])],
]);

function found(filter: Partial<Filter>): string[] {
  return select(logs, { agent: "", categories: [], trouble: false, search: "", ...filter }).map(
    ({ session, seq }) => `${session} ${seq}`,
  );
}

test("agents' events are merged by time, and filters add up", () => {
  expect(found({ trouble: true })).toEqual(["top 2", "top 3", "sub 1"]);
  expect(found({ categories: ["turns", "tools"] })).toEqual(["top 1", "top 3", "sub 1", "top 4", "top 5"]);
  expect(found({ trouble: true, agent: "top", categories: ["tools"] })).toEqual(["top 3"]);
});

test("a search finds values as they read, and not the names of fields", () => {
  expect(found({ search: " GREP cart.py " })).toEqual(["top 5"]);
  expect(found({ search: '"deny"' })).toEqual(["top 2"]);
  expect(found({ search: "summary" })).toEqual([]);
});

test("calls with the same id are kept apart", () => {
  const parts = top
    .map((event) => callOf(top, event))
    .map((call) => [call?.request.seq, call?.decisions.length, call?.result?.seq]);
  expect(parts).toEqual([
    [1, 1, 3],
    [1, 1, 3],
    [1, 1, 3],
    [4, 0, 5],
    [4, 0, 5],
  ]);
});

test("an event of a later version has a gist too", () => {
  expect(
    gist({ type: "future.thing", data: { call_id, size: 3, text: "two\nlines" } } as unknown as Event),
  ).toBe("two lines");
});
