// The views in which a user watches a session and reviews its work.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { button } from "./harness/acts.ts";
import { faults, gate, type Reply, startWorld, type World } from "./harness/world.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const writes = (path: string, content: string): Reply => ({ calls: [["write_file", { path, content }]] });
const DONE = { text: "Done." };

let world: World;
beforeAll(async () => {
  world = await startWorld({ files: { "price.py": "CENTS = 100\n" }, config: "[agents]\nrepairs = 0\n" });
});
afterAll(() => world.close());

test("the graph follows subagents live, and work that failed its check is merged only by force", async () => {
  const hold = gate();
  const tasks = [
    { id: "tax", prompt: "Write the tax", verify: "test -f tax.py" },
    { id: "euro", prompt: "Write the rates", depends_on: ["tax"], verify: "echo no rate; false" },
  ];
  Object.assign(world.script, {
    "Split it": [{ calls: [["task", { tasks }]] }, DONE],
    "Write the tax": [{ ...writes("tax.py", "RATE = 20\n"), text: [hold] }, DONE],
    "Write the rates": [writes("rates.py", "RATES = {}\n"), DONE],
  });
  const session = await world.start("Split it");
  const page = await world.open(`/sessions/${session}/agents`);
  const graph = page.getByRole("region", { name: "Task graph" });
  await graph.getByRole("button", { name: /^Running tax/ }).waitFor();
  await graph.getByRole("button", { name: /^Queued euro/ }).waitFor();

  hold.open();
  await graph.getByRole("button", { name: /^Merged tax.*PASS 0\.\d+/ }).waitFor();
  await graph.getByRole("button", { name: /^Rejected euro.*FAIL/ }).click();
  const details = page.getByRole("complementary", { name: "euro" });
  expect(await details.innerText()).toContain("exit status 1:\nno rate");
  expect(await page.getByRole("region", { name: "Timeline" }).getByRole("button").count()).toBe(3);
  expect(await faults(page)).toEqual([]);

  await world.stell("attach", session);
  await details.getByRole("link", { name: "Changes" }).click();
  await page.getByRole("group", { name: "rates.py" }).waitFor();
  await button(page, "Merge").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Merge it all the same").waitFor();
  await button(dialog, "Merge").click();
  await dialog.getByRole("alert").getByText("nothing was merged").waitFor();
  expect(existsSync(join(world.project, "rates.py"))).toBe(false);
  await dialog.getByLabel("Merge it all the same").check();
  await button(dialog, "Merge").click();
  await page.getByText("Merged 1 file.").waitFor();
  expect(world.read("rates.py")).toBe("RATES = {}\n");
});

test("a comment on a line reaches the agent, and the turn that it starts can be undone", async () => {
  const raised = `CENTS = 150  # ${MARKUP}\n`;
  world.script["Raise the price"] = [
    { calls: [["read_file", { path: "price.py" }]] },
    {
      calls: [
        ["write_file", { path: "price.py", content: raised }],
        ["write_file", { path: `${MARKUP}.txt`, content: "x\n" }],
      ],
    },
    DONE,
    writes("price.py", "CENTS = 120\n"),
    DONE,
  ];
  const session = await world.finish("Raise the price", "--mode", "accept-edits");
  const page = await world.open(`/sessions/${session}/changes`);
  const file = page.getByRole("group", { name: "price.py" });
  await expect.poll(() => file.textContent()).toContain(raised.trim());
  await page.getByRole("group", { name: `${MARKUP}.txt` }).waitFor();
  expect(await page.locator("main img").count()).toBe(0);

  await button(file, "Comment on removed line 1").focus();
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByLabel("Comment on price.py:1").fill("Too much.");
  await page.keyboard.press("Control+Enter");
  await page.reload();
  await file.getByText("Too much.").waitFor();
  await button(page, "Send to the agent").click();
  await expect.poll(() => file.textContent()).toContain("CENTS = 120");
  expect(world.requests.at(-1)).toContain(JSON.stringify(`price.py:1\n> ${raised}Too much.`).slice(1, -1));

  expect(
    (await world.stell("log", session, "--json")).match(/"turn.started".*"mode":"accept_edits"/g),
  ).toHaveLength(2);

  await page.getByRole("button", { name: /^Turn 2/ }).click();
  await expect.poll(() => file.textContent()).toMatch(/−CENTS = 150.*\+CENTS = 120/);
  await button(page, "Undo the last turn").click();
  await page.getByRole("dialog").getByText("price.py").waitFor();
  expect(await faults(page)).toEqual([]);
  await button(page, "Undo").click();
  await page.getByRole("button", { name: /^Turn 2.*Undone/ }).waitFor();
  await expect.poll(() => world.read("price.py")).toBe(raised);
});

test("a replay shows the files as they were, and the inspector what was decided and sent", async () => {
  world.script["Draft twice"] = [
    writes("draft.txt", "first draft\n"),
    writes("draft.txt", "second draft\n"),
    { text: "Both are written." },
  ];
  const session = await world.finish("Draft twice");
  const page = await world.open(`/sessions/${session}/replay`);
  const [files, answer] = [
    page.getByRole("region", { name: "draft.txt" }),
    page.getByRole("region", { name: "Conversation" }).getByText("Both are written."),
  ];
  await page.getByRole("slider").press("End");
  await expect
    .poll(() => page.getByRole("group", { name: "draft.txt" }).textContent())
    .toMatch(/−first draft.*\+second draft/);
  await button(page.getByRole("navigation", { name: "Files" }), "draft.txt").click();
  await files.getByText("second draft").waitFor();
  await answer.waitFor();
  await page.getByRole("slider").press("Home");
  await page.getByText("The file is not there at this point").waitFor();
  await page.getByRole("slider").fill("2");
  await files.getByText("first draft").waitFor();
  expect(await answer.count()).toBe(0);

  await page.getByRole("link", { name: "tool.completed" }).click();
  const details = page.getByRole("complementary");
  await expect
    .poll(() => details.last().innerText())
    .toMatch(/first draft.*Allowed.*by the rules.*Result.*draft\.txt/s);
  await page
    .getByRole("option", { name: /model\.requested/ })
    .first()
    .click();
  await details.getByText("System text").waitFor();
  await details.locator("pre", { hasText: "Draft twice" }).waitFor();
  expect(await faults(page)).toEqual([]);
});

test("the terminal is confined to the workspace and outlives a look elsewhere, and a job's port can be opened", async () => {
  const command = "python3 -u -m http.server --bind 127.0.0.1 38417";
  world.script["Serve it"] = [
    {
      calls: [
        ["bg_start", { command }],
        ["bg_output", { job: "j1", until: "Serving" }],
      ],
    },
    DONE,
  ];
  const session = await world.finish("Serve it");
  const page = await world.open(`/sessions/${session}/terminal`);
  const screen = page.getByRole("group", { name: "Shell" });
  await expect.poll(() => screen.innerText()).toMatch(/[$#]/);
  await page.keyboard.insertText(
    `kept=$((6 * 7)); touch ~/outside; echo "$kept" > inside; echo "${MARKUP}$kept"`,
  );
  await page.keyboard.press("Enter");
  await screen.getByText(`${MARKUP}42`).waitFor();
  expect([world.read("inside"), existsSync(join(world.home, "outside"))]).toEqual(["42\n", false]);

  await page.getByRole("link", { name: "Agents" }).click();
  await page.getByRole("link", { name: "Terminal" }).click();
  await screen.getByText(`${MARKUP}42`).waitFor();
  await page.keyboard.type("exit $kept\n");
  await page.getByText("The shell exited with status 42.").waitFor();

  const jobs = page.getByRole("region", { name: "Background jobs" });
  await jobs.getByLabel("A port of j1").fill("38417");
  await button(jobs, "Forward").click();
  const address = await jobs.getByRole("link").getAttribute("href");
  expect(await (await fetch(`${address}inside`)).text()).toBe("42\n");
  await button(jobs, "Stop").click();
  await jobs.getByText("None is running").waitFor();
});
