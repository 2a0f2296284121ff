import { expect, test } from "vitest";
import { type Box, layOut, type Node } from "./layout";

const graph = (edges: Record<string, string>): Node[] =>
  Object.entries(edges).map(([key, after]) => ({ key, after: [...after] }));
const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

function expectSound(nodes: Node[], room: number) {
  const layout = layOut(nodes, room);
  const boxes = [...layout.cards.values()];
  expect(boxes).toHaveLength(nodes.length);
  expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  expect(
    boxes.filter(
      ({ x, y, width, height }) =>
        !(x >= 0 && x + width <= layout.width + 0.01 && y + height <= layout.height),
    ),
  ).toEqual([]);
  const top = (key: string) => layout.cards.get(key)?.y ?? NaN;
  const isDrawn = (a: string, b: string) =>
    top(a) < top(b) && layout.edges.some(({ ends }) => ends.includes(a) && ends.includes(b));
  expect(nodes.filter(({ key, after }) => !after.every((other) => isDrawn(other, key)))).toEqual([]);
  return layout;
}

test("a task lies under all that it depends on, also when it is listed first", () => {
  expectSound(graph({ r: "", d: "bc", a: "r", b: "a", c: "a", e: "rd" }), 900);
});

test("an edge that skips a row passes beside that row's cards", () => {
  const { cards, edges } = layOut(graph({ a: "", b: "a", c: "ab" }), 900);
  const path = edges.find(({ ends }) => ends.join("") === "ac")?.path ?? "";
  const [x, middle] = [Number(/C(?:\S+ ){4}(\S+)/.exec(path)?.[1]), cards.get("b") as Box];
  expect(x < middle.x || x > middle.x + middle.width).toBe(true);
});

test.each([340, 1000])("a hundred parallel tasks fit %i pixels, with one edge in and one out", (room) => {
  const many = Array.from({ length: 100 }, (_, at) => ({ key: `t${at}`, after: ["root"] }));
  const layout = expectSound(
    [{ key: "root", after: [] }, ...many, { key: "last", after: many.map(({ key }) => key) }],
    room,
  );
  expect(layout.width).toBeLessThanOrEqual(room);
  expect(layout.edges).toHaveLength(2);
});

test("cards of a tangled graph never overlap", () => {
  const nodes = Array.from({ length: 120 }, (_, at) => ({
    key: `t${at}`,
    after: at === 0 ? [] : [...new Set([`t${((at * at * 7 + 3) % 101) % at}`, `t${at >> 2}`])],
  }));
  for (const room of [340, 1000]) expectSound(nodes, room);
});

test("a cycle or a missing task in a damaged log loses no card", () => {
  expect([...layOut(graph({ r: "", a: "b", b: "a", c: "z" }), 600).cards.keys()].sort()).toEqual([
    "a",
    "b",
    "c",
    "r",
  ]);
});
