import { expect, test } from "vitest";
import { type Entry, logOf } from "../parts/testing";
import { activityOf } from "./activity";
import { axisOf, ticks } from "./axis";
import { elapsed, teamOf } from "./team";

const task = (task: number, id: string, depends_on: number[] = []): Entry => [
  "task.created",
  { task, id, depends_on, prompt: id },
];
const reply = (cost: number | null, time = 0): Entry => [
  "model.completed",
  { usage: { input_tokens: 9, output_tokens: 1 }, cost },
  time,
];
const team = (logs: Record<string, Entry[]>) =>
  teamOf("top", new Map(Object.entries(logs).map(([id, log]) => [id, logOf(id, ...log)])));

test("tasks at every depth follow what they depend on, or else their parent", () => {
  const members = team({
    top: [["turn.started"], task(1, "a"), task(2, "b", [1]), ["task.started", { task: 1, child: "A" }]],
    A: [["turn.started"], task(1, "deep"), ["task.started", { task: 1, child: "D" }]],
    D: [["turn.started"], ["permission.requested", { call_id: "c" }]],
  });
  expect(members.map(({ name, depth, after, stage }) => [name, depth, after, stage])).toEqual([
    ["", 0, [], "running"],
    ["a", 1, ["top"], "running"],
    ["deep", 2, ["top.1"], "waiting"],
    ["b", 1, ["top.1"], "pending"],
  ]);
});

test("a discarded start still counts for time and cost, and one unknown price makes the cost unknown", () => {
  const [top, again] = team({
    top: [
      reply(1),
      reply(null),
      task(1, "a"),
      ["task.started", { task: 1, child: "A" }],
      ["task.ended", { task: 1, outcome: "discarded" }],
      ["task.started", { task: 1, child: "B" }],
    ],
    A: [["turn.started", {}, 0], reply(0.25), ["turn.completed", {}, 100]],
    B: [["turn.started", {}, 200], reply(0.5, 210)],
  });
  expect(top?.cost).toBeNull();
  expect(again).toMatchObject({ session: "B", stage: "running", cost: 0.75, tokens: 20 });
  expect(again && elapsed(again, 250)).toBe(150);
});

test("the end of a turn ends all that a crash left open in it", () => {
  const log = logOf(
    "s",
    ["turn.started", {}, 0],
    ["model.requested", {}, 10],
    ["model.requested", {}, 20],
    ["tool.started", { call_id: "c" }, 30],
    ["turn.failed", {}, 50],
  );
  expect(activityOf(log).spans.map(Object.values)).toEqual([
    ["turn", 0, 50],
    ["model", 10, 20],
    ["model", 20, 50],
    ["tool", 30, 50],
  ]);
});

test("the timeline leaves out the pauses between turns", () => {
  const turns = [
    [1000, 1400],
    [1100, 1500],
    [9000, Infinity],
  ] as const;
  const axis = axisOf(turns.map(([start, end]) => ({ kind: "turn", start, end })));
  expect([1000, 1250, 5000, 9100].map(axis.at)).toEqual([0, 250, 500, 600]);
  expect(axis.breaks).toEqual([500]);
  expect(ticks(100_000, 4)).toEqual([0, 30_000, 60_000, 90_000]);
  expect(ticks(900 * 3_600_000, 4)).toHaveLength(4);
});

test("a subagent that waits for a place is queued, and its time runs from when it gets one", () => {
  const top: Entry[] = [task(1, "a"), ["task.started", { task: 1, child: "A" }]];
  const queued: Entry[] = [
    ["session.created", { parent: "top" }],
    ["turn.started", {}, 10],
  ];
  const standing = (A: Entry[]) =>
    team({ top, A })
      .slice(1)
      .flatMap((it) => [it.stage, elapsed(it, 100)]);
  expect(standing(queued)).toEqual(["pending", 0]);
  expect(standing([...queued, ["worker.started", {}, 70], ["worker.started", {}, 90]])).toEqual([
    "running",
    30,
  ]);
});
