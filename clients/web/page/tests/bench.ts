// Prints how long a session of 10,000 events takes to open, and how the page fares under 100 live agents.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { composer, sees } from "./harness/acts.ts";
import { DESKTOP, gate, settled, startWorld, type World } from "./harness/world.ts";

const EVENTS = 10_000;
const OPENINGS = 5;
const AGENTS = 100;
const WATCH_MS = 5000;
const LIMITS = { openingMs: 1000, frameMs: 500 };

const REPLY =
  "The total is **rounded once**:\n\n```python\nreturn round(subtotal(items), 2)\n```\n\n- It reads `cart.py`\n- It changes nothing";

function report(what: string, ms: number, limit: number): void {
  console.log(`${what}: ${Math.round(ms)} ms${ms > limit ? `, which is over ${limit}` : ""}`);
  if (ms > limit) process.exitCode = 1;
}

/** A real turn, repeated in its log until that is long enough. */
async function longSession(world: World): Promise<[string, number]> {
  world.script["Explain"] = [
    {
      text: "I will look.",
      calls: [
        ["read_file", { path: "cart.py" }],
        ["grep", { pattern: "total" }],
      ],
    },
    { text: REPLY },
  ];
  const session = await world.finish("Explain the total");
  await world.stell("stop");
  const file = join(world.home, ".stell/sessions", session, "events.jsonl");
  const events = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as { type: string });
  const turn = events.slice(events.findIndex(({ type }) => type === "turn.started"));
  while (events.length < EVENTS) events.push(...turn);
  const log = events.map((event, index) => `${JSON.stringify({ ...event, seq: index + 1 })}\n`).join("");
  writeFileSync(file, log.replace(/(.*)It changes nothing(.*It changes nothing)/s, "$1The very end$2"));
  return [session, events.length];
}

async function opening(world: World): Promise<void> {
  const [session, length] = await longSession(world);
  const page = await world.open();
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const times: number[] = [];
  const busy: number[] = [];
  for (let run = 0; run < OPENINGS; run++) {
    await page.goto(`/sessions/${session}`, { waitUntil: "commit" });
    const shown = await page.waitForFunction(
      () => document.body?.textContent.includes("The very end") && performance.now(),
    );
    times.push(Number(await shown.jsonValue()));
    const { metrics } = await tools.send("Performance.getMetrics");
    busy.push(1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN));
  }
  const median = (all: number[]) => all.toSorted((a, b) => a - b)[Math.floor(OPENINGS / 2)] ?? NaN;
  report(
    `${length} events, from navigation to the last reply, median of ${times.map(Math.round).join(" ")}`,
    median(times),
    LIMITS.openingMs,
  );
  report("Of that, CPU time on the page's own thread", median(busy), LIMITS.openingMs);
}

/** The gaps between frames, for so long. It runs in the page. */
async function frames(ms: number): Promise<number[]> {
  const gaps: number[] = [];
  for (let last = performance.now(), end = last + ms; last < end; last += gaps.at(-1) ?? 0) {
    await new Promise(requestAnimationFrame);
    gaps.push(performance.now() - last);
  }
  return gaps;
}

async function crowd(world: World): Promise<void> {
  const go = gate();
  const words = Array<string>(30).fill("Some more words. ");
  const steps = Array.from({ length: 100 }, (_, step) => ({
    text: [go, ...words],
    paceMs: 100,
    calls: [["glob", { pattern: `${step}.py` }]] as [string, object][],
  }));
  const tasks = Array.from({ length: AGENTS }, (_, index) => ({
    prompt: `Survey part ${index}`,
    agent: "explore",
  }));
  Object.assign(world.script, { "Survey part": steps, "Fan out": [{ calls: [["task", { tasks }]] }] });
  const before = world.requests.length;
  const session = await world.start("Fan out");
  const page = await world.open(`/sessions/${session}`, { ...DESKTOP, reducedMotion: "no-preference" });
  for (let waited = 0; world.requests.length <= before + AGENTS; waited++) {
    if (waited === 300) throw new Error(`only ${world.requests.length - before - 1} agents have started`);
    await pause(1000);
  }
  go.open();
  await sees(page, `${AGENTS} tasks`);
  await composer(page).waitFor();
  for (const view of ["Transcript", "Agents", "Inspector"]) {
    await page.locator("header").getByRole("link", { name: view }).click();
    await settled(page);
    const gaps = await page.evaluate(frames, WATCH_MS);
    const rate = Math.round((1000 * gaps.length) / WATCH_MS);
    report(
      `${AGENTS} live agents in ${view}, at ${rate} frames a second, longest frame`,
      Math.max(...gaps),
      LIMITS.frameMs,
    );
  }
  const workers = (JSON.parse(await world.stell("ps", "--json")) as unknown[]).length;
  if (workers < AGENTS) throw new Error(`only ${workers} workers were alive at the end`);
  await world.stell("cancel", session);
}

const files = { "cart.py": "def total(items):\n    return round(subtotal(items), 2)\n".repeat(10) };
const world = await startWorld({ files, config: `[agents]\nmax_parallel = ${AGENTS}` });
try {
  await opening(world);
  await crowd(world);
} finally {
  await world.close();
}
