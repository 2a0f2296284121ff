// An agent's browser, as the page shows it. The page under test reports what reaches it in its title.
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { button, conversation } from "./harness/acts.ts";
import { faults, gate, PHONE, type Reply, startWorld, type World } from "./harness/world.ts";

const FORM = `<!doctype html><title>Order &lt;b&gt;</title>
<body style="margin: 0; height: 300vh" onscroll="document.title = 'Scrolled'">
<form onsubmit="document.title = confirm('Send it?') && 'Sent ' + this.who.value; return false">
<input name="who" aria-label="Name" style="width: 100%; height: 100vh" onclick="document.title = 'Clicked'">
</form>`;
const PORT = 38418;
const OPENS: Reply[] = [
  { calls: [["bg_start", { command: `python3 -u -m http.server ${PORT} --bind 127.0.0.1` }]] },
  { calls: [["bg_output", { job: "j1", until: "Serving" }]] },
  { calls: [["browser_open", { url: `http://127.0.0.1:${PORT}/` }]] },
  { calls: [["browser_screenshot", {}]] },
];

let world: World;
beforeAll(async () => {
  world = await startWorld({ files: { "index.html": FORM, "thanks.html": "<title>Thanks</title>" } });
});
afterAll(() => world.close());

const picture = (page: Page) => page.getByRole("img", { name: /^The page in the agent's browser/ });
const standing = (page: Page, word: string) =>
  page.getByRole("status").getByText(word, { exact: true }).waitFor();
const titled = (page: Page, name: string) => page.getByRole("heading", { name, exact: true }).waitFor();

test("the user watches the browser, takes it over, and hands it back to the agent", async () => {
  world.script["Try the form"] = [
    ...OPENS,
    { calls: [["ask_user", { question: "Please log in", choices: ["Go on"] }]] },
    { calls: [["browser_snapshot", {}]] },
    { text: "It works." },
  ];
  const page = await world.open(`/sessions/${await world.start("Try the form")}`);
  await conversation(page).getByRole("img", { name: "Screenshot" }).waitFor();
  await page.getByRole("link", { name: "Watch the browser" }).click();
  await titled(page, "Order <b>");
  const address = page.getByRole("textbox", { name: "Address" });
  expect([await address.inputValue(), await address.isEditable()]).toEqual([
    `http://127.0.0.1:${PORT}/`,
    false,
  ]);

  await button(page, "Take over").click();
  await button(page, "Hand back").waitFor();
  // The agent's next call now waits for the browser.
  await page.getByRole("button", { name: /Go on$/ }).click();
  await page.getByText("Please log in").waitFor({ state: "detached" });
  await picture(page).click();
  await titled(page, "Clicked");
  // `j` and `1` are also shortcuts of this page.
  await page.keyboard.type("j1x");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText("你好");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByText("Send it?").waitFor();
  await button(page, "OK").click();
  await titled(page, "Sent j1你好");
  await picture(page).hover();
  await page.mouse.wheel(0, 300);
  await titled(page, "Scrolled");
  await address.fill("login.example.test");
  await address.press("Enter");
  await button(page.getByRole("group", { name: "Connect to this host?" }), "Deny").click();
  await titled(page, "login.example.test");
  await address.fill(`127.0.0.1:${PORT}/thanks.html`);
  await address.press("Enter");
  await titled(page, "Thanks");
  expect(await faults(page)).toEqual([]);

  expect(world.requests.at(-1)).not.toContain("thanks.html");
  await button(page, "Hand back").click();
  await expect.poll(() => world.requests.at(-1)).toContain("thanks.html");
  await standing(page, "Live");
});

test("a subagent's browser takes a finger's tap, and its screenshots stay as the task's evidence", async () => {
  const hold = gate();
  Object.assign(world.script, {
    "Have it checked": [
      { calls: [["task", { tasks: [{ id: "look", prompt: "Look at the form" }] }]] },
      { text: "Done." },
    ],
    "Look at the form": [...OPENS, { text: [hold, "It is there."] }],
  });
  const session = await world.start("Have it checked");
  const page = await world.open(`/sessions/${session}/browser`, PHONE);
  await page.getByText("This agent has no browser open").waitFor();
  await page.getByRole("link", { name: /^The browser of/ }).tap();
  await button(page, "Take over").tap();
  await button(page, "Hand back").waitFor();
  await picture(page).tap();
  await titled(page, "Clicked");
  expect(await faults(page)).toEqual([]);
  await button(page, "Hand back").tap();

  hold.open();
  await standing(page, "Ended");
  await world.stell("attach", session);
  await page.goto(`/sessions/${session}/agents`);
  await page.getByRole("region", { name: "Task graph" }).getByRole("button", { name: /look/ }).tap();
  const evidence = page.getByRole("complementary", { name: "look" }).getByRole("img", { name: "Screenshot" });
  await expect.poll(() => evidence.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(1280);
});
