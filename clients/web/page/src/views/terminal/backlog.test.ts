import { expect, test } from "vitest";
import { paced } from "./backlog";

function drawnOf(pieces: number): number[] {
  const [drawn, pending] = [[] as number[], [] as (() => void)[]];
  const write = paced(3, (bytes, done) => {
    drawn.push(...bytes);
    pending.push(done);
  });
  for (let byte = 0; byte < pieces; byte++) write(Uint8Array.of(byte));
  for (const done of pending) done();
  return drawn;
}

test("output that has to wait is all drawn in order, and of a flood the end is", () => {
  expect(drawnOf(4)).toEqual([0, 1, 2, 3]);
  expect(drawnOf(100)).toEqual([0, 97, 98, 99]);
});
