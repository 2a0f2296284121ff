import { afterAll, beforeAll, expect, test } from "vitest";
import { button } from "./harness/acts.ts";
import { faults, type Reply, startWorld, type World } from "./harness/world.ts";

const CART = "RATE = 20\n\ndef total(prices):\n    return sum(prices)\n";
const PLAN = `version = 1
[[pages]]
name = "overview"
title = "Overview"
sources = ["README.md"]
[[pages]]
name = "cart"
title = "The cart"
sources = ["cart.py"]
`;
const fenced = (diagram: string) => `\`\`\`mermaid\n${diagram}\n\`\`\``;
const OVERVIEW = [
  "# Overview",
  "<!-- A note for writers. -->",
  "A <b>shop</b> has [a cart](cart.md) and [a name](../../README.md#L1).",
  fenced('flowchart TD\n  a["Shop"] --> b@{ img: "/api/in-a-diagram" }'),
  fenced("sequenceDiagram\n  Shop->>Cart: total"),
  fenced("flowchart TD\n  unfinished -->"),
].join("\n\n");
const cartPage = (claim: string) => `# The cart\n\n## Totals\n\n[\`total\`](../../cart.py#L3-L4) ${claim}\n`;
const writes = (name: string, content: string): Reply[] => [
  { calls: [["write_file", { path: `docs/wiki/${name}`, content }]] },
  { text: "Written." },
];

let world: World;
beforeAll(async () => {
  world = await startWorld({
    files: { "README.md": "# Shop\n", "cart.py": CART },
    script: {
      "Plan the wiki": writes("plan.toml", PLAN),
      "Write the wiki page docs/wiki/overview.md": writes("overview.md", OVERVIEW),
      "Write the wiki page docs/wiki/cart.md": writes("cart.md", cartPage("adds the prices.")),
    },
  });
});
afterAll(() => world.close());

test("a wiki is built, read, searched and brought up to date", async () => {
  const page = await world.open("/wiki");
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  const [article, list] = [page.getByRole("article"), page.getByRole("navigation", { name: "Pages" })];
  const awaitTurn = async () => {
    await page.waitForURL(/\/sessions\/\w+\/agents/);
    await world.stell("attach", new URL(page.url()).pathname.split("/")[2] ?? "");
    await page.getByRole("link", { name: "Wiki", exact: true }).click();
  };
  await page.getByText("This project has no wiki yet").waitFor();
  await button(page, "Build the wiki").click();
  await button(page, "Start").click();
  await awaitTurn();

  const widths = () =>
    article
      .getByRole("img", { name: "Diagram" })
      .evaluateAll((images: HTMLImageElement[]) => images.map((image) => image.naturalWidth > 0));
  await expect.poll(widths).toEqual([true, true]);
  await article.getByText("This diagram cannot be drawn.").waitFor();
  expect(await article.innerText()).toMatch(/A <b>shop<\/b> has.*unfinished -->/s);
  expect(await article.innerText()).not.toContain("A note for writers");
  expect(asked.filter((url) => url.startsWith(`${world.origin}/api/in-a-diagram`))).toEqual([]);
  expect(await faults(page)).toEqual([]);

  await article.getByRole("link", { name: "a cart" }).click();
  await button(article, "total").click();
  const cited = page.getByRole("dialog", { name: "cart.py:3–4" });
  expect(await cited.textContent()).toMatch(/3def total\(prices\):4 +return sum/);
  await page.keyboard.press("Escape");

  world.write("cart.py", CART.replace("sum", "max"));
  world.write("docs/wiki/overview.md", `${world.read("docs/wiki/overview.md")}\n\nAsk Ada about refunds.\n`);
  await page.reload();
  await expect.poll(() => list.textContent()).toBe("IndexOverviewEditedThe cartStale");
  await article.getByText("cart.py has changed").waitFor();
  world.script["Write the wiki page docs/wiki/cart.md"] = [
    { calls: [["read_file", { path: "docs/wiki/cart.md" }]] },
    ...writes("cart.md", cartPage("takes the dearest.")),
  ];
  await button(page, "Update").click();
  await awaitTurn();
  await expect.poll(() => list.textContent()).toBe("IndexOverviewEditedThe cart");

  await page.getByRole("searchbox").fill("refunds");
  await page.getByRole("region", { name: "Results" }).getByText("Edited").waitFor();
  await page.getByRole("searchbox").fill("dearest");
  await page.getByRole("link", { name: "The cart › Totals" }).click();
  await expect.poll(() => page.evaluate(() => document.activeElement?.textContent)).toBe("Totals");
});
