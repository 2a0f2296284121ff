// The views that are about a project, and not one session.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { button } from "./harness/acts.ts";
import { faults, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => {
  world = await startWorld({
    files: { ".stell/config.toml": '[permissions]\ndeny = ["run_shell(git push *)"]\n' },
  });
});
afterAll(() => world.close());

test("a memory candidate is shown as a diff, and counts in the user's wording once accepted", async () => {
  world.script["Note this"] = [
    { calls: [["remember", { text: "Prices are <b>whole</b> cents." }]] },
    { text: "Noted." },
  ];
  await world.finish("Note this");
  const page = await world.open("/memory");
  await expect.poll(() => page.getByRole("main").textContent()).toContain("+Prices are <b>whole</b> cents.");
  expect(await world.stell("memory", "list")).not.toContain("cents");

  await button(page, "Reword").click();
  await page.getByLabel("Text").fill("Prices are whole cents.");
  await page.getByRole("dialog").getByRole("button", { name: "Accept" }).click();
  await page.getByText("Nothing to review").waitFor();
  expect(await world.stell("memory", "list")).toContain("Prices are whole cents.");

  await page.getByRole("tab", { name: "Memories" }).click();
  await button(page, "Forget").click();
  await page.getByText("No memories yet").waitFor();
});

test("a setting shows its layer, is saved only if it is right, and the connection can be tested", async () => {
  const page = await world.open("/settings");
  const row = (key: string) =>
    page.getByRole("listitem").filter({ has: page.getByLabel(`Edit ${key}`, { exact: true }) });
  const dialog = page.getByRole("dialog");
  const save = async (value: string) => {
    await dialog.getByRole("textbox").fill(value);
    await button(dialog, "Save").click();
  };
  expect(await row("agents.max_parallel").textContent()).toBe("agents.max_parallel8Built-in");
  await row("agents.max_parallel").getByRole("button").click();
  await save("0");
  await dialog.getByRole("alert").waitFor();
  expect(await faults(page)).toEqual([]);
  await save("3");
  await expect.poll(() => row("agents.max_parallel").textContent()).toBe("agents.max_parallel3User");

  await row("permissions.deny").getByRole("button").click();
  await expect.poll(() => dialog.getByRole("textbox").inputValue()).toBe("[]");
  await save('["run_shell(rm *)"]');
  await expect.poll(() => row("permissions.deny").textContent()).toMatch(/rm \*.*git push.*UserProject$/);
  const saved = readFileSync(join(world.home, ".stell/config.toml"), "utf8");
  expect([saved.includes("max_parallel = 3"), saved.includes("git push")]).toEqual([true, false]);

  await button(page, "Test the connection").click();
  await expect
    .poll(() => page.getByRole("region", { name: "Connection" }).textContent())
    .toMatch(/Passedconnection.*Passedstreaming/);
});

test("a scenario is recorded and run, and a run that differs shows where", async () => {
  const outside = join(world.home, "rate");
  writeFileSync(outside, "rate 20\n");
  world.script["Copy the rate"] = [
    { calls: [["run_shell", { command: `cp ${outside} rate.txt` }]] },
    { text: "Copied." },
  ];
  await world.finish("Copy the rate");
  const page = await world.open("/scenarios");
  await button(page, "Record").click();
  await page.getByLabel("Name", { exact: true }).fill("rate");
  await page.keyboard.press("Enter");
  await button(page, "Run").click();
  await button(page, "Run 1: As recorded").waitFor();

  writeFileSync(outside, "rate 25\n");
  await button(page, "Run").click();
  await page.getByRole("button", { name: /^Run 2: \d+ difference/ }).waitFor();
  const difference = page.getByRole("group", { name: "rate.txt" });
  expect(await difference.textContent()).toMatch(/−rate 20.*\+rate 25/);
  await page.getByLabel("Compared with").selectOption("Run 1");
  await difference.getByText("New").waitFor();
  expect(await faults(page)).toEqual([]);
});
