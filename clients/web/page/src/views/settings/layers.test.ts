import { expect, test } from "vitest";
import { layersOf, textOf, tomlOf } from "./layers";

test.each([
  ["built-in", ["built-in"]],
  ["STELL_MODEL", ["environment"]],
  [
    "/etc/stell/config.toml, /h/.stell/config.toml, /h/a, b/.stell/config.toml",
    ["system", "user", "project"],
  ],
  ["/h/.stell/projects/1f/approvals.toml", ["project"]],
  ["/h/.stell-old/.stell/config.toml", ["project"]],
])("the origin %s is told by its layer", (origin, layers) => {
  expect(layersOf(origin, "/h/.stell")).toEqual(layers);
});

test("only a string without escapes is edited as plain text, and any text is saved as a string", () => {
  expect(['"a b"', `'say "x"'`, '""', '"a\\nb"', "8", '["a"]'].map(textOf)).toEqual([
    "a b",
    'say "x"',
    "",
    undefined,
    undefined,
    undefined,
  ]);
  expect(tomlOf('a"\\\x7f')).toBe('"a\\"\\\\\\u007f"');
});
