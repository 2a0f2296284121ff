// The page as a listening supervisor serves it, over TLS.
import { afterAll, beforeAll, expect, test } from "vitest";
import { button, composer, sees } from "./harness/acts.ts";
import { PHONE, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => void (world = await startWorld()));
afterAll(() => world.close());

/** Opens the address that a QR code holds. */
async function scan(name: string, scope: string, path: string) {
  const { host, searchParams } = new URL(await world.stell("token", "create", name, "--scope", scope));
  const door = new URL(`https://${host}/?token=${searchParams.get("token")}`);
  return world.open(path, { ...PHONE, ignoreHTTPSErrors: true }, door);
}

test("a phone does what its token allows, the transcript names it, and revoking it shuts the page out", async () => {
  world.script["Tag"] = [
    { calls: [["run_shell", { command: "echo yes > tagged" }]] },
    { text: "Tagged." },
    { text: "You are welcome." },
  ];
  const session = await world.start("Tag the release", "--mode", "ask");
  await world.stell("schedule", "add", "--cron", "@yearly", "Sweep");
  await world.stell("serve", "--listen", "127.0.0.1:0");

  const page = await scan("phone", "answer", "/schedules");
  const main = page.getByRole("main");
  expect(page.url()).toMatch(/^https:[^?]*$/);
  await button(main, "Sweep").waitFor();
  await button(main, "Run now").waitFor({ state: "detached" });
  await page.goto("/inbox");
  await main.getByText("Your token shows only the questions").waitFor();
  await button(main, "Allow").click();
  await button(main, "Allow").waitFor({ state: "detached" });
  await page.goto(`/sessions/${session}`);
  await sees(page, "Tagged.");
  await sees(page, "Answered with the token “phone”");
  await main.getByText("Sending messages needs a token").waitFor();
  expect([world.read("tagged"), await composer(page).count()]).toEqual(["yes\n", 0]);
  await world.stell("token", "revoke", "phone");
  await main.getByRole("alert").getByText("token").first().waitFor();
  expect((await page.reload())?.status()).toBe(401);

  const owner = await scan("tablet", "full", `/sessions/${session}`);
  await composer(owner).fill("Thanks");
  await button(owner, "Send").click();
  await sees(owner, "You are welcome.");
  await owner.goto(`/sessions/${session}/terminal`);
  const screen = owner.getByRole("group", { name: "Shell" });
  await expect.poll(() => screen.innerText()).toMatch(/[$#]/);
});
