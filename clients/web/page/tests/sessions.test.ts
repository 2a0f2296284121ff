import { afterAll, beforeAll, expect, test } from "vitest";
import { button, composer, say, sees } from "./harness/acts.ts";
import { DESKTOP, faults, PHONE, startWorld, type World } from "./harness/world.ts";

let world: World;
let apples: string;
beforeAll(async () => {
  world = await startWorld({
    script: {
      apples: [{ text: "They are crisp." }, { text: "In the fork." }],
      pears: [{ text: "They are soft." }],
    },
  });
  apples = await world.finish("About apples");
  await world.finish("About pears");
});
afterAll(() => world.close());

const titles = async () =>
  (JSON.parse(await world.stell("sessions", "--json")) as { title: string }[]).map(({ title }) => title);

test("a session is found by what was said in it, forked, renamed and deleted", async () => {
  const page = await world.open();
  const rows = page.getByRole("region", { name: "Sessions" }).getByRole("link");
  await expect.poll(() => rows.count()).toBe(2);
  await page.getByRole("searchbox").fill("crisp");
  await expect.poll(() => rows.count()).toBe(1);
  await rows.click();
  const choose = async (name: string) => {
    await button(page.locator("header"), "Session actions").click();
    await page.getByRole("menuitem", { name }).click();
  };

  await choose("Fork");
  await sees(page, /This fork goes on/);
  await sees(page, "They are crisp.");
  await say(page, "Go on");
  await sees(page, /In the fork/);
  await sees(page, /Worked for/);

  await choose("Rename");
  await page.getByRole("dialog").getByLabel("Title").fill("A copy");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: "A copy" }).waitFor();
  await page.locator("header").getByText("Done", { exact: true }).waitFor();
  expect(await titles()).toContain("A copy");

  await choose("Delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await page.getByRole("heading", { name: "What should we work on?" }).waitFor();
  await expect.poll(() => rows.count()).toBe(2);
  expect(await titles()).toEqual(["About pears", "About apples"]);
});

test("a new session takes the model, the check and the worktree that were chosen", async () => {
  world.script["plums"] = [{ calls: [["write_file", { path: "plums", content: "" }]] }, { text: "Made." }];
  const page = await world.open();
  await button(page, "local/coder").click();
  await page.getByRole("dialog").getByLabel("Model").fill("local/quick");
  await page.getByRole("dialog").getByLabel("Check").fill("test -e plums");
  await button(page, "Apply").click();
  await page.getByLabel("In a worktree").check();
  await say(page, "Make plums");
  await sees(page, "PASS");
  await sees(page, /committed on stell/);
  expect(world.requests.at(-1)).toContain('"model":"quick"');
  expect(await world.git("status", "--short")).toBe("");
  await button(page, "local/quick").waitFor();
});

test("a folder that does not exist is named, and the message is kept", async () => {
  const page = await world.open();
  await page.getByLabel("Folder").fill(`${world.project}/absent`);
  await say(page, "About apples again");
  await page
    .getByRole("alert")
    .getByText(/absent/)
    .waitFor();
  expect(await composer(page).inputValue()).toBe("About apples again");
});

test("the keyboard reaches sessions, views and the message box", async () => {
  const page = await world.open("/approvals");
  const heading = (name: string) => page.getByRole("heading", { level: 1, name }).waitFor();
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("soft");
  await page.getByRole("option", { name: "About pears" }).waitFor();
  expect(await faults(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await heading("About pears");
  await page.keyboard.press("j");
  await sees(page, "They are crisp.");
  await page.keyboard.type("/nj4");
  expect(await composer(page).inputValue()).toBe("nj4");
  await page.keyboard.press("Escape");
  await page.keyboard.press("4");
  await page.waitForURL(`**/sessions/${apples}/inspector*`);
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
});

test("an address may hold the start of an id, and one that names nothing says so", async () => {
  const page = await world.open(`/sessions/${apples.slice(0, 8)}`);
  await sees(page, "They are crisp.");
  await page.goto("/sessions/absent");
  await page.getByText("It may have been deleted.").waitFor();
});

test("a phone has the sidebar in a drawer", async () => {
  const page = await world.open("/approvals", PHONE);
  await button(page, "Menu").tap();
  expect(await faults(page)).toEqual([]);
  await page.getByRole("dialog").getByRole("link", { name: "About pears" }).tap();
  await sees(page, "They are soft.");
  expect(await page.getByRole("dialog").count()).toBe(0);
});

test("the language follows the browser, and a chosen language and theme are kept", async () => {
  const page = await world.open("/", { ...DESKTOP, locale: "zh-CN" });
  await page.getByRole("heading", { name: "要做点什么？" }).waitFor();
  const brightness = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  expect(await brightness()).toBe(255);
  await page.getByRole("button", { name: /^主题/ }).click({ clickCount: 2 });
  await button(page, "English").click();
  await page.getByRole("heading", { name: "What should we work on?" }).waitFor();
  expect(await brightness()).toBeLessThan(40);
});

test("an open page leaves a stopped supervisor stopped, until it is told to start one", async () => {
  const page = await world.open(`/sessions/${apples}`);
  await sees(page, "They are crisp.");
  await page.clock.install();
  await world.stell("stop");
  await page.getByRole("alert").getByText("has been stopped").waitFor();
  await page.clock.runFor(10_000);
  const status = async () => JSON.parse(await world.stell("status", "--json")) as unknown;
  expect(await status()).toMatchObject({ running: false });
  await Promise.all([page.waitForEvent("load"), button(page, "Start it").click()]);
  await sees(page, "They are crisp.");
  expect(await status()).toMatchObject({ running: true });
});
