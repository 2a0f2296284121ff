import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { button, say, sees } from "./harness/acts.ts";
import { DESKTOP, gate, PHONE, type Reply, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => void (world = await startWorld()));
afterAll(() => world.close());

const runs = (command: string): Reply => ({ calls: [["run_shell", { command }]] });
const exists = (path: string) => existsSync(join(world.project, path));

test("an edit is shown before it is allowed, and a refusal gives the agent its reason", async () => {
  world.script["Build"] = [
    { calls: [["write_file", { path: "allowed.txt", content: "to be written\n" }]] },
    runs("touch refused\u202e"),
    { text: "I will not." },
  ];
  const page = await world.open();
  await page.getByLabel("Mode").selectOption("ask");
  await say(page, "Build it");
  const edit = page.getByRole("group", { name: "Make this change?" });
  await edit.getByText("to be written").waitFor();
  await expect.poll(() => page.title()).toBe("(1) Build it · stell");
  expect(exists("allowed.txt")).toBe(false);
  await button(edit, "Allow").click();

  const command = page.getByRole("group", { name: "Run this command?" });
  await command.locator("pre", { hasText: "touch refused\\u{202e}" }).waitFor();
  await command.getByRole("textbox").fill("not on Fridays");
  await button(command, "Deny").click();
  await sees(page, "I will not.");
  expect([exists("allowed.txt"), exists("refused\u202e")]).toEqual([true, false]);
  expect(world.requests.at(-1)).toContain("not on Fridays");
});

test("subagents' questions come to one panel, and an answer counts in every client", async () => {
  world.script["Left part"] = [runs("touch left"), { text: "Done." }];
  world.script["Right part"] = [runs("touch right"), { text: "Done." }];
  world.script["Split"] = [
    { calls: [["task", { tasks: [{ prompt: "Left part" }, { prompt: "Right part" }] }]] },
    { text: "Both." },
  ];
  const page = await world.open("/approvals");
  const session = await world.start("Split the work", "--mode", "ask");
  const cards = page.getByRole("group", { name: "Run this command?" });
  await expect.poll(() => cards.count()).toBe(2);
  await world.stell("approve", session);
  await expect.poll(() => cards.count()).toBe(1);
  await button(cards, "Allow").click();
  await page.getByText("Nothing waits for you").waitFor();
  expect(await world.stell("attach", session)).toBe("Both.");
  expect([exists("left"), exists("right")]).toEqual([true, true]);
});

test("on a phone, a question is answered and a plan accepted", async () => {
  world.script["Design"] = [
    { calls: [["ask_user", { question: "How many?", choices: ["2", "1"] }]] },
    { calls: [["exit_plan_mode", { plan: "## Steps\n\n1. Touch a file" }]] },
    runs("touch planned"),
    { text: "Carried out." },
  ];
  const page = await world.open(`/sessions/${await world.start("Design it", "--mode", "plan")}`, PHONE);
  await button(page.getByRole("group", { name: "The agent asks" }), "1 2").tap();
  const plan = page.getByRole("group", { name: "Carry out this plan?" });
  await plan.getByRole("heading", { name: "Steps" }).waitFor();
  expect(world.requests.at(-1)).toContain("The user answered: 2");
  await button(plan, "Accept the plan").tap();
  await sees(page, "Carried out.");
  expect(exists("planned")).toBe(true);
  expect(await page.getByLabel("Mode").inputValue()).toBe("auto");
});

test("a user who looks elsewhere is notified of a question and of the end", async () => {
  const begin = gate();
  world.script["Deploy"] = [{ ...runs("touch deployed"), text: [begin] }, { text: "Deployed." }];
  const page = await world.open("/", { ...DESKTOP, permissions: ["notifications"] });
  // A browser without a screen shows no notifications, and always has the focus.
  const shown = await page.evaluateHandle(() => {
    const shown: string[] = [];
    document.hasFocus = () => false;
    window.Notification = new Proxy(Notification, {
      construct: (_, [title, { body }]: [string, { body: string }]) => [shown.push(`${title} ${body}`)],
    });
    return shown;
  });
  await button(page, "Notifications").click();
  await page.getByText("You will be notified").waitFor();
  const session = await world.start("Deploy it", "--mode", "ask");
  begin.open();
  await expect.poll(() => shown.jsonValue()).toEqual(["Run this command? Deploy it"]);
  await world.stell("approve", session);
  await expect.poll(() => shown.jsonValue()).toEqual(["Run this command? Deploy it", "Finished Deploy it"]);
});
