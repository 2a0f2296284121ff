import { afterAll, beforeAll, expect, test } from "vitest";
import { button, composer, conversation, say, sees } from "./harness/acts.ts";
import { faults, gate, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => void (world = await startWorld()));
afterAll(() => world.close());

test("a turn streams in, changes a file, and takes a message and an image on the way", async () => {
  const [begin, pause] = [gate(), gate()];
  const steps = [{ text: "Write the greeting", status: "in_progress" }];
  world.script["Greet"] = [
    { text: [begin], calls: [["update_plan", { steps }]] },
    {
      reasoning: "One file will do.",
      text: ["I will **write** it.", pause],
      calls: [["write_file", { path: "hello.py", content: "print('hi')\n" }]],
    },
    { text: "```python\nimport hello\n```" },
  ];
  const page = await world.open();
  await say(page, "Greet the world");
  await sees(page, "Thinking");
  begin.open();
  await conversation(page).locator("strong", { hasText: "write" }).waitFor();
  await page.locator("summary", { hasText: "Write the greeting" }).waitFor();

  const picker = page.locator("input[type=file]");
  await picker.setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("x") });
  await page.getByRole("alert").getByText("notes.txt is not a PNG").waitFor();
  await picker.setInputFiles({
    name: "shot.png",
    mimeType: "image/png",
    buffer: await button(page, "Stop").screenshot(),
  });
  await page.getByAltText("shot.png").waitFor();
  await say(page, "Keep it short");
  await sees(page, "Read at the agent's next step");
  await expect
    .poll(() => page.getByAltText("Attached image").evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBeGreaterThan(0);
  pause.open();

  await conversation(page).locator(".hljs-keyword", { hasText: "import" }).waitFor();
  await page.getByRole("link", { name: "Review changes" }).waitFor();
  expect(world.read("hello.py")).toBe("print('hi')\n");
  expect(world.requests.at(-1)).toMatch(/Keep it short.*data:image\/png/);
  await button(page, "Reasoning").click();
  await sees(page, "One file will do.");

  await page.getByRole("button", { name: /^Context/ }).click();
  expect(await faults(page)).toEqual([]);
  await button(page, "Compact now").click();
  await sees(page, /Compacted from|nothing to compact/);
});

test("a reload in mid-stream loses and repeats nothing", async () => {
  const [first, second] = [gate(), gate()];
  world.script["Count"] = [
    { text: "Ready.", calls: [["list_dir", {}]] },
    { text: [first, "One. ", second, "Two."] },
  ];
  const page = await world.open(`/sessions/${await world.start("Count to two")}`);
  await sees(page, "Thinking");
  first.open();
  await sees(page, "One.");
  await composer(page).fill("not sent yet");
  await page.reload();
  await sees(page, "Thinking");
  second.open();
  await sees(page, /Worked for/);
  const text = await conversation(page).innerText();
  expect(text.match(/Count to two|Ready\.|One\.|Two\./g)).toEqual(["Count to two", "Ready.", "One.", "Two."]);
  expect(await composer(page).inputValue()).toBe("not sent yet");
});

test("a tab that was hidden catches up, and marks what it missed of a reply", async () => {
  const [begin, rest, end] = [gate(), gate(), gate()];
  world.script["Linger"] = [{ text: [begin, "Before", rest, "after", end] }];
  const session = await world.start("Linger on");
  const page = await world.open(`/sessions/${session}`);
  // A browser without a screen hides no tab.
  const hide = (value: boolean) =>
    page.evaluate(
      (value) =>
        Object.defineProperty(document, "hidden", { value, configurable: true }).dispatchEvent(
          new Event("visibilitychange"),
        ),
      value,
    );
  await sees(page, "Thinking");
  begin.open();
  await sees(page, "Before");
  await hide(true);
  await world.stell("exec", "--detach", "--session", session, "Sent meanwhile");
  await hide(false);
  await sees(page, "Sent meanwhile");
  rest.open();
  await sees(page, "Before … after");
  expect((await conversation(page).innerText()).match(/Linger on|Sent meanwhile/g)).toHaveLength(2);
  await world.stell("cancel", session);
});

test("a turn that is stopped shows its command's output until then, and can go on", async () => {
  const begin = gate();
  world.script["Serve"] = [
    { text: [begin], calls: [["run_shell", { command: "echo listening on $((6 * 7)); sleep 600" }]] },
    { text: "It was cut off." },
  ];
  const page = await world.open();
  await say(page, "Serve it");
  await sees(page, "Thinking");
  begin.open();
  await sees(page, "listening on 42");
  await button(page, "Stop").click();
  await sees(page, "Interrupted");
  await button(page, "Go on from here").click();
  await sees(page, "It was cut off.");
});

test("slash commands complete, report and undo, and a mistake keeps its words", async () => {
  world.script["Note"] = [
    { calls: [["read_file", { path: "README.md" }]] },
    { calls: [["write_file", { path: "README.md", content: "noted\n" }]] },
    { text: "Noted." },
  ];
  const page = await world.open(`/sessions/${await world.finish("Note it")}`);
  await composer(page).fill("/perm");
  await page.getByRole("option", { name: /^\/permissions/ }).waitFor();
  expect(await faults(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog", { name: "/permissions" }).getByText(/auto/).first().waitFor();
  await page.keyboard.press("Escape");

  await say(page, "/nonsense now");
  await page.getByRole("alert").getByText("There is no command /nonsense").waitFor();
  expect(await composer(page).inputValue()).toBe("/nonsense now");

  await say(page, "!cat README.md | tr a-z A-Z");
  await sees(page, /NOTED/);

  await say(page, "/undo");
  await page.getByRole("dialog").getByText("README.md").waitFor();
  await page.getByRole("dialog").locator("[type=submit]").click();
  await sees(page, /entries taken back/);
  await expect.poll(() => world.read("README.md")).toBe("# Shop\n");
  expect(await conversation(page).innerText()).not.toContain("Noted.");
});

test("a long conversation opens at its end, and reaches back to its start", async () => {
  const reads = Array.from({ length: 100 }, (_, index): [string, object] => [
    "glob",
    { pattern: `part-${index}.txt` },
  ]);
  world.script["Read all"] = [{ calls: reads }, { text: "That was all." }];
  const page = await world.open(`/sessions/${await world.finish("Read all of them")}`);
  await sees(page, "That was all.");
  const last = conversation(page).getByText("That was all.");
  const isInSight = () => last.evaluate((line) => line.getBoundingClientRect().bottom < innerHeight);
  await expect.poll(isInSight).toBe(true);
  expect(await conversation(page).innerText()).not.toContain("Read all of them");
  await conversation(page).press("Home");
  await sees(page, "Read all of them");
  expect(await isInSight()).toBe(false);
  await button(page, "Go to the end").click();
  await expect.poll(isInSight).toBe(true);
});

test("markup in a model's text, a file's name and a command's output stays text", async () => {
  const markup = (place: string) => `<img src=x data-planted=${place} onerror=alert(1)>`;
  const path = `${markup("name")}.txt`;
  world.script["Mark"] = [
    {
      reasoning: markup("thought"),
      calls: [
        ["write_file", { path, content: markup("content") }],
        ["run_shell", { command: "cat ./*.txt | sed s/content/output/" }],
      ],
    },
    { text: `${markup("reply")}\n\n![chart](${world.origin}/planted.png) [run](javascript:alert(1))` },
  ];
  const page = await world.open(`/sessions/${await world.finish(`Mark ${markup("prompt")}`)}`);
  for (const name of [/^Reasoning/, /^Write/, /^Run/])
    await conversation(page).getByRole("button", { name }).click();
  for (const place of ["prompt", "thought", "name", "content", "output", "reply"])
    await sees(page, markup(place));
  expect(await page.locator("[data-planted], main img, a[href^=javascript]").count()).toBe(0);
  await page.getByRole("link", { name: "Review changes" }).click();
  await page.getByText(markup("content")).waitFor();
  expect(await page.locator("[data-planted]").count()).toBe(0);
});

test("the page outlives a killed supervisor, and says when its own server is gone", async () => {
  const [begin, never] = [gate(), gate()];
  world.script["Survive"] = [{ text: [begin, "Half a thought", never] }];
  const page = await world.open(`/sessions/${await world.start("Survive this")}`);
  await sees(page, "Thinking");
  begin.open();
  await sees(page, "Half a thought");
  world.script["Survive"] = [{ text: "A whole thought." }, { text: "Still here." }];
  process.kill((JSON.parse(await world.stell("status", "--json")) as { pid: number }).pid, "SIGKILL");
  await sees(page, "A whole thought.");
  await page.locator("header").getByText("Done", { exact: true }).waitFor();
  await say(page, "Are you there?");
  await sees(page, "Still here.");
  expect((await conversation(page).innerText()).match(/Survive this|\w+ thought/g)).toEqual([
    "Survive this",
    "whole thought",
  ]);

  await world.stopWeb();
  await page.getByRole("alert").getByText("Cannot reach stell web").waitFor();
  await say(page, "And now?");
  await expect.poll(() => page.getByRole("alert").count()).toBe(2);
  expect(await composer(page).inputValue()).toBe("And now?");
});
