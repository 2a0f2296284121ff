import { expect, test } from "vitest";
import { parseCommand } from "./submit";

test("a slash begins a command, unless it begins a path or follows a space", () => {
  expect(parseCommand("/plan add\ntests ")).toEqual(["plan", "add\ntests"]);
  for (const words of ["/etc/hosts is wrong", " /plan", "/"]) expect(parseCommand(words)).toBeUndefined();
});
