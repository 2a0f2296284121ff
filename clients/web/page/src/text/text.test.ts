import { expect, test } from "vitest";
import { exact, printed } from "./clean";
import { duration, period, until } from "./units";

test("output loses its escapes, and keeps the last state of a redrawn line", () => {
  expect(printed("\x1b[31mred\x1b[0m\r\n10%\r100%\r\n\x1b]0;title\x07end")).toBe("red\n100%\nend");
});

test("what the user is to judge hides nothing", () => {
  expect(exact("rm\u202e a\r\x1b[2K\n\t日本")).toBe("rm\\u{202e} a\\u{d}\\u{1b}[2K\n\t日本");
  expect(exact("a\u3164 \u{e0101}\ufe0f ❤\ufe0f")).toBe("a\\u{3164} \\u{e0101}\\u{fe0f} ❤\ufe0f");
});

test("a duration never rounds up to its unit's limit", () => {
  expect([999.7, 9990, 59_800, 3_599_900].map(duration)).toEqual(["1.0 s", "10 s", "1 min 0 s", "1 h 0 min"]);
});

test("a period is exact, and a time that has passed is now", () => {
  expect([3, 5400, 3600, 604_800].map(period)).toEqual(["3 seconds", "90 minutes", "1 hour", "7 days"]);
  const left = [-5, 90, 5400, 30_000].map((seconds) => until(new Date(seconds * 1000).toISOString(), 0));
  expect(left).toEqual(["now", "in 90s", "in 90m", "in 8h"]);
});
