import { afterAll, beforeAll, expect, test } from "vitest";
import { startShowcase, viewsOf } from "./harness/showcase.ts";
import { DESKTOP, faults, PHONE, settled, type World } from "./harness/world.ts";

let world: World;
let views: Map<string, string>;
beforeAll(async () => {
  const showcase = await startShowcase();
  world = showcase.world;
  views = await viewsOf(await world.open(`/sessions/${showcase.session}`));
});
afterAll(() => world.close());

test.for([
  ["light on a desktop", { ...DESKTOP, colorScheme: "light" }],
  ["dark on a phone", { ...PHONE, colorScheme: "dark" }],
] as const)("axe finds no serious fault in any view, %s", async ([, options]) => {
  expect(views.size).toBe(18);
  const page = await world.open("/", options);
  for (const [name, address] of views) {
    // As a link does it, which is quicker than loading the page again.
    await page.evaluate((address) => history.pushState(null, "", address), address);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    await settled(page);
    expect.soft(await faults(page, name === "transcript" ? "html" : "main"), name).toEqual([]);
    expect.soft(await page.getByText("Something went wrong").count(), name).toBe(0);
  }
});
