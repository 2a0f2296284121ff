import { expect, test } from "vitest";
import type { Checkpoint } from "../../api/schema";
import { type Entry, logOf } from "../parts/testing";
import { historyOf } from "./history";
import { review } from "./remarks";

const turn = (text: string): Entry[] => [["turn.started"], ["user.message", { text, author: "user" }]];
const STEP: Entry = ["checkpoint.created", { cause: "call" }];
const START: Entry = ["checkpoint.created", { cause: "start" }];
const TWO_TURNS = [...turn("one"), START, STEP, STEP, ...turn("two"), STEP];
const UNDO: Entry = ["restore.started", { files_seq: 5, redo: false }];

function history(...entries: Entry[]) {
  const log = logOf("s", ...entries);
  const listed = log.flatMap(({ type, data, seq }) =>
    type === "checkpoint.created" ? [{ id: seq, cause: data.cause } as Checkpoint] : [],
  );
  const { turns, canRedo } = historyOf(log, listed);
  return [
    turns.map(
      ({ prompt, steps }) =>
        `${prompt}: ${steps.map(({ from, id, undone }) => `${from}-${id}${undone ? " undone" : ""}`).join()}`,
    ),
    canRedo,
  ];
}

test("a resumed turn is part of the one before it", () => {
  expect(history(...TWO_TURNS, ["turn.started"], STEP)).toEqual([["one: 0-4,4-5", "two: 5-8,8-10"], false]);
});

test("a turn after an undo builds on what was left standing", () => {
  expect(history(...TWO_TURNS, UNDO)).toEqual([["one: 0-4,4-5", "two: 5-8 undone"], true]);
  expect(history(...TWO_TURNS, UNDO, ...turn("three"), STEP)).toEqual([
    ["one: 0-4,4-5", "two: 5-8 undone", "three: 5-12"],
    false,
  ]);
});

test("a redo, or an undo of the conversation alone, leaves the files' steps standing", () => {
  const standing = ["one: 0-4,4-5", "two: 5-8"];
  expect(history(...TWO_TURNS, UNDO, ["restore.started", { files_seq: 8, redo: true }])).toEqual([
    standing,
    false,
  ]);
  expect(history(...TWO_TURNS, ["restore.started", { files_seq: null, redo: false }])).toEqual([
    standing,
    true,
  ]);
});

test("a comment tells the agent its file, line and side", () => {
  const text = review([
    { agent: "", path: "a.py", line: { kind: "added", after: 3, text: "  x = 1" }, text: "Name it.\n" },
    { agent: "tax", path: "b.py", line: { kind: "removed", before: 9, text: "check()" }, text: "Keep it." },
  ]);
  expect(text.split("\n\n").slice(1)).toEqual([
    "a.py:3\n> x = 1\nName it.",
    "b.py:9 (a removed line, in the work of subagent tax)\n> check()\nKeep it.",
  ]);
});
