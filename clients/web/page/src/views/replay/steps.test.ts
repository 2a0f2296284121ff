import { expect, test } from "vitest";
import { logOf } from "../parts/testing";
import { stepAt, stepsOf } from "./steps";

const steps = stepsOf(
  logOf(
    "s",
    ["turn.started"],
    ["user.message", { author: "user" }],
    ["checkpoint.created", { cause: "start" }],
    ["model.completed"],
    ["checkpoint.created", { cause: "call" }],
    ["tool.completed"],
    ["turn.completed"],
    ["checkpoint.created", { cause: "restore" }],
  ),
);

test("each step has the files of its moment, and an undo is a step", () => {
  expect(steps.map(({ length, checkpoint, mark }) => [length, checkpoint, mark])).toEqual([
    [2, 3, "prompt"],
    [4, 3, undefined],
    [6, 5, "files"],
    [7, 5, undefined],
    [8, 8, "files"],
  ]);
});

test("a link to an event that is no step leads to the next one", () => {
  expect([0, 4, 5, 99].map((seq) => stepAt(steps, seq))).toEqual([0, 1, 2, 4]);
});
