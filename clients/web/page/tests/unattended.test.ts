// Schedules, goals and the inbox.
import { afterAll, beforeAll, expect, test } from "vitest";
import { button, sees } from "./harness/acts.ts";
import { DESKTOP, faults, PHONE, settled, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => void (world = await startWorld()));
afterAll(() => world.close());

test("a schedule is added and run, and its question and its branch come to the inbox", async () => {
  world.script["Tidy"] = [{ calls: [["run_shell", { command: "echo yes > tidied" }]] }, { text: "Tidied." }];
  const page = await world.open("/schedules");
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  const place = (name: RegExp) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name });
  await main.getByText("No schedules yet").waitFor();

  await button(page, "New schedule").click();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Tidy <b>up</b>");
  await button(dialog, "Model, mode and questions").click();
  await dialog.getByRole("combobox", { name: "Mode" }).selectOption("ask");
  await dialog.getByLabel("Cron expression").fill("nightly");
  await page.keyboard.press("Enter");
  await dialog.getByRole("alert").getByText("cannot read the cron expression").waitFor();
  expect(await faults(page)).toEqual([]);
  await dialog.getByLabel("Cron expression").fill("@yearly");
  await page.keyboard.press("Enter");
  await main.getByText("stell service install").waitFor();

  await button(main, "Run now").click();
  await place(/^Inbox\s*1$/).click();
  await main.getByText(/it is denied in \d+m/).waitFor();
  await button(main, "Allow").click();
  await main.getByRole("region", { name: "Branches to review" }).getByText("Tidy <b>up</b>").waitFor();

  await place(/^Schedules$/).click();
  await button(main, "Pause").click();
  await main.getByText("Paused", { exact: true }).waitFor();
  await button(main, "Tidy <b>up</b>").click();
  await main.getByRole("link", { name: "Run 1" }).click();
  await sees(page, "A schedule started this, as its run 1.");
  await main.getByRole("link", { name: "Open", exact: true }).first().click();
  await main.getByText("Tidied.").waitFor();
  expect(await faults(page)).toEqual([]);
  await button(main, "Remove").click();
  await button(dialog, "Remove").click();
  await main.getByText("No schedules yet").waitFor();

  await place(/^Inbox\s*1$/).click();
  await button(main, "Merge").click();
  await dialog.getByText("tidied", { exact: true }).waitFor();
  await button(dialog, "Merge").click();
  await place(/^Inbox$/).waitFor();
  expect(world.read("tidied")).toBe("yes\n");
});

test("on a phone a goal says why it has paused, and goes on with a new budget", async () => {
  world.script["Mend"] = [{ text: "Not yet.\n\nNotes: the lexer is fine." }];
  const page = await world.open("/goals", PHONE);
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  await button(page, "New goal").click();
  await dialog.getByRole("textbox", { name: "Goal" }).fill("Mend the parser");
  await dialog.getByRole("textbox", { name: "Check" }).fill("test -f mended");
  await dialog.getByLabel("Most tokens").fill("1000");
  await dialog.getByLabel("Change my own files").check();
  expect(await faults(page)).toEqual([]);
  await button(dialog, "Add").click();

  await main.getByText("Paused", { exact: true }).waitFor();
  await main.getByRole("link", { name: "Round 1" }).waitFor();
  await expect.poll(() => main.textContent()).toMatch(/100% of its budget.*notesthe lexer is fine\./s);
  expect(await faults(page)).toEqual([]);

  await page.goto("/inbox");
  await settled(page);
  world.write("mended", "");
  await button(main, "Resume").click();
  await dialog.getByLabel("Most tokens").fill("1000000");
  await button(dialog, "Resume").click();
  await main.getByText("Nothing waits for you").waitFor();
  await page.goto("/goals");
  await main.getByText("Reached", { exact: true }).waitFor();
});

test("the form adds a workflow at an interval, and a prompt for one time in the browser's zone", async () => {
  world.write(
    ".stell/workflows/audit.toml",
    'version = 1\n[parameters.part]\n[[tasks]]\nid = "a"\nprompt = "Audit {{part}}"\n',
  );
  const page = await world.open("/schedules", { ...DESKTOP, timezoneId: "Asia/Tokyo" });
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  await button(page, "New schedule").click();
  await dialog.getByRole("combobox", { name: "Workflow" }).selectOption("audit");
  await dialog.getByRole("textbox", { name: "part" }).fill("cart");
  await dialog.getByText("At an interval").click();
  await dialog.getByRole("spinbutton", { name: "Interval" }).fill("6");
  await button(dialog, "Add").click();
  await main
    .getByRole("listitem")
    .filter({ hasText: "audit part=cart" })
    .getByText("Every 6 hours")
    .waitFor();

  await button(page, "New schedule").click();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Greet the year");
  await dialog.getByText("Once", { exact: true }).click();
  await dialog.getByLabel("Date and time").fill("2099-01-01T09:00");
  await button(dialog, "Add").click();
  await main.locator("time[datetime^='2099-01-01T00:00']").waitFor();
});

test("a memory candidate comes to an open inbox, and is accepted there", async () => {
  world.script["Learn"] = [{ calls: [["remember", { text: "Round a total once." }]] }, { text: "Noted." }];
  const page = await world.open("/inbox");
  await world.finish("Learn the rule");
  const candidates = page.getByRole("region", { name: "Memory candidates" });
  await button(candidates, "Accept").click();
  await candidates.waitFor({ state: "detached" });
  expect(await world.stell("memory", "list")).toContain("Round a total once.");
});
