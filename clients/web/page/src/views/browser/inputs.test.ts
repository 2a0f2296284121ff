import { expect, test } from "vitest";
import { addressOf, type Input, keyInput, Outbox } from "./inputs";

const PLAIN = { altKey: false, ctrlKey: false, metaKey: false, shiftKey: false };
const press = (key: string, more = {}) =>
  keyInput({ ...PLAIN, key, keyCode: 0, isComposing: false, ...more });

test("a key goes to the page, unless it pastes, composes or leaves", () => {
  expect(press("Tab")).toEqual({ key: { key: "Tab", modifiers: 0 } });
  expect(press("a", { metaKey: true })).toEqual({ key: { key: "a", modifiers: 2 } });
  expect(press("Tab", { shiftKey: true })).toBeUndefined();
  expect(press("v", { ctrlKey: true })).toBeUndefined();
  expect(press("@", { ctrlKey: true, altKey: true })).toBeUndefined();
  expect(press("Enter", { keyCode: 229 })).toBeUndefined();
});

test("an address gets the scheme that it lacks", () => {
  const typed = [
    " localhost:3000/a",
    "127.0.0.1:80",
    "[::1]:80",
    "example.com?a",
    "http://a.b",
    "about:blank",
  ];
  expect(typed.map(addressOf)).toEqual([
    "http://localhost:3000/a",
    "http://127.0.0.1:80",
    "http://[::1]:80",
    "https://example.com?a",
    "http://a.b",
    "about:blank",
  ]);
});

test("inputs that wait keep their order, and moves and scrolls among them are merged", async () => {
  const sent: Input[][] = [];
  const outbox = new Outbox(async (inputs) => sent.push(inputs));
  const move = (x: number): Input => ({ mouse: { action: "move", x } });
  const down: Input = { mouse: { action: "down" } };
  const wheel = (delta_y: number): Input => ({ wheel: { delta_x: 0, delta_y } });
  for (const input of [move(1), move(2), move(3), down, move(4), wheel(5), wheel(6)]) outbox.add(input);
  await outbox.emptied();
  expect(sent).toEqual([[move(1)], [move(3), down, move(4), wheel(11)]]);
});
