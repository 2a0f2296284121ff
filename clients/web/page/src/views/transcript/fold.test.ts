import { expect, test } from "vitest";
import { type Entry as Logged, logOf } from "../parts/testing";
import type { Entry } from "./entries";
import { fold } from "./fold";
import { noteOf } from "./notes";
import { statusOf } from "./status";

function brief(entry: Entry): unknown {
  if (entry.kind === "undone") return entry.entries.map(brief);
  if (entry.kind === "call") return `${entry.id} ${entry.failure ?? entry.progress}`;
  if (entry.kind === "tasks")
    return entry.tasks.map(({ terms, ended }) => `${terms.id} ${ended?.outcome}`).join();
  if (entry.kind === "event")
    return entry.event.type === "user.message" ? entry.event.data.text : entry.event.type;
  return entry.kind === "end" ? "end" : entry.text;
}

const shown = (...log: Logged[]) => fold(logOf("s", ...log)).entries.map(brief);
const ask = (text: string): Logged[] => [
  ["turn.started"],
  ["user.message", { text }],
  ["context.built"],
  ["model.requested"],
];
const reply = (text: string): Logged => ["model.completed", { parts: [{ text }] }];
const turn = (text: string): Logged[] => [
  ...ask(text),
  reply(`${text}!`),
  ["turn.completed", { answer: `${text}!` }],
];
const call = (call_id: string, tool = "read_file"): Logged => [
  "model.tool_call_requested",
  { call_id, tool },
];

test("a call that ends before its reply does still follows the reply", () => {
  expect(
    shown(
      ...ask("go"),
      call("a"),
      ["tool.started", { call_id: "a" }],
      ["tool.completed", { call_id: "a" }],
      reply("Reading."),
    ),
  ).toEqual(["go", "Reading.", "a done"]);
});

test("a reply that is sent again leaves none of its first calls behind", () => {
  expect(shown(...ask("go"), call("a"), call("b"), ["model.waiting"], call("a"), reply("Again."))).toEqual([
    "go",
    "Again.",
    "a queued",
  ]);
});

test("a message in mid-reply waits until the agent reads it", () => {
  const log: Logged[] = [...ask("go"), ["user.message", { text: "also" }], reply("First.")];
  expect(fold(logOf("s", ...log)).unread.map(brief)).toEqual(["also"]);
  expect(shown(...log, ["context.built"])).toEqual(["go", "First.", "also"]);
});

test("the end of a turn interrupts its open calls, and a later call may reuse an id", () => {
  const log: Logged[] = [
    ...ask("go"),
    call("a"),
    reply(""),
    ["turn.failed", { cause: "cancelled" }],
    ...ask("on"),
    call("a"),
    reply(""),
  ];
  expect(shown(...log)).toEqual(["go", "a interrupted", "end", "on", "a queued"]);
});

test("undo sets a turn aside, and redo brings it back", () => {
  const undone: Logged[] = [...turn("one"), ...turn("two"), ["restore.started", { conversation_seq: 6 }]];
  expect(shown(...undone)).toEqual(["one", "one!", "end", ["two", "two!", "end"], "restore.started"]);
  expect(shown(...undone, ["restore.started", { conversation_seq: 12, redo: true }])).toEqual([
    "one",
    "one!",
    "end",
    "two",
    "two!",
    "end",
    "restore.started",
  ]);
});

test("an undo of the files alone leaves the conversation", () => {
  expect(shown(...turn("one"), ["restore.started", { files_seq: 1, conversation_seq: null }])).toEqual([
    "one",
    "one!",
    "end",
    "restore.started",
  ]);
});

test("a workflow shows its tasks and its answer, which no model gave", () => {
  const log: Logged[] = [
    ["turn.started"],
    ["task.created", { task: 1, id: "a" }],
    ["task.created", { task: 2, id: "b" }],
    ["task.ended", { task: 2, outcome: "merged" }],
    ["turn.completed", { answer: "All done." }],
  ];
  expect(shown(...log)).toEqual(["a undefined,b merged", "All done.", "end"]);
});

test("a task call shows only if it fails, and an event of a later version not at all", () => {
  const log: Logged[] = [
    ...ask("go"),
    call("a", "task"),
    call("b", "task"),
    reply(""),
    ["tool.completed", { call_id: "a" }],
    ["tool.failed", { call_id: "b", cause: "invalid" }],
    ["new.kind" as Logged[0]],
  ];
  expect(shown(...log)).toEqual(["go", "b invalid"]);
});

test("the next turn keeps the sandbox and the accepted mode, and no limit or check", () => {
  const overrides = { model: "", mode: "plan", sandbox: "read_only", verify: "make", max_steps: 3 };
  const status = statusOf(
    logOf(
      "s",
      ["turn.started", { overrides }],
      ["mode.changed", { mode: "auto" }],
      ["turn.completed"],
      ["model.requested"],
    ),
  );
  expect(status.choices).toEqual({ model: "", mode: "auto", sandbox: "read_only" });
  expect(status.activity).toBeUndefined();
});

test("each request to the gateway is a line, and only a failure warns", () => {
  const served = (data: object): Logged => [
    "gateway.served",
    { api: "anthropic", model: "a/b", duration_ms: 40, ...data },
  ];
  const usage = { input_tokens: 1200, output_tokens: 7 };
  const { entries } = fold(logOf("s", served({ outcome: "replied", usage }), served({ outcome: "failed" })));
  const notes = entries.map((entry) => (entry.kind === "event" ? noteOf(entry.event) : undefined));
  expect(notes.map((note) => [note?.text.replace(/^\S+ · /, ""), note?.warns])).toEqual([
    ["a/b replied · 1.2K tokens in, 7 out · 40 ms · anthropic", false],
    ["a/b failed · 40 ms · anthropic", true],
  ]);
});
