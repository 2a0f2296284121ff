// A scratch user with a project, the real executables, a scripted model and a browser.
import { type ChildProcessByStdio, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { DESKTOP, launch, settled } from "./browser.ts";
import { type Script, startModel } from "./model.ts";

export { DESKTOP, faults, PHONE, settled } from "./browser.ts";
export { gate, type Reply, type Script } from "./model.ts";

const STELL = resolve(process.env.STELL ?? join(import.meta.dirname, "../../../../../target/debug/stell"));
const PATIENCE_MS = 30_000;

export interface Options {
  script?: Script;
  /** The project's first commit, by path. */
  files?: Record<string, string>;
  /** More tables for the user's `config.toml`. */
  config?: string;
  /** Programs of this process's PATH that the user has too. */
  programs?: string[];
}

export type World = Awaited<ReturnType<typeof startWorld>>;

function put(folder: string, path: string, content: string): void {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}

function folderOf(program: string): string {
  const folder = process.env.PATH?.split(":").find((folder) => existsSync(join(folder, program)));
  if (!folder)
    throw new Error(`${program} is not on PATH: .ci/tools installs it, and .ci/page puts it there`);
  return folder;
}

async function addressOf(web: ChildProcessByStdio<null, Readable, Readable>): Promise<URL> {
  const complaints = text(web.stderr);
  for await (const line of createInterface(web.stdout)) return new URL(line);
  throw new Error(`stell web ended without printing its address: ${await complaints}`);
}

export async function startWorld({
  script = {},
  files = { "README.md": "# Shop\n" },
  config = "",
  programs = [],
}: Options = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "stell-")));
  const [home, project] = [join(root, "home"), join(root, "shop")];
  const env = {
    PATH: ["/usr/local/bin:/usr/bin:/bin", ...programs.map(folderOf)].join(":"),
    HOME: home,
    STELL_WEB_PAGE: process.env.STELL_WEB_PAGE,
  };
  const run = async (program: string, args: string[]) =>
    (await promisify(execFile)(program, args, { cwd: project, env, maxBuffer: 2 ** 28 })).stdout.trim();
  const stell = (...args: string[]) => run(STELL, args);
  const git = (...args: string[]) => run("git", args);

  const model = await startModel(script);
  put(home, ".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
  put(
    home,
    ".stell/config.toml",
    `model = "local/coder"
[providers.local]
api = "openai-chat"
base_url = "${model.url}"
context_window = 128000
prices.coder = { input = 3.0, output = 15.0 }
[memory]
extract = false
${config}`,
  );
  for (const [path, content] of Object.entries(files)) put(project, path, content);
  await git("init", "--quiet", "--initial-branch=main");
  await git("add", ".");
  await git("commit", "--quiet", "--message=Start");

  const web = spawn(STELL, ["web", "--no-open", "--port", "0"], {
    cwd: project,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const ended = once(web, "exit");
  const address = await addressOf(web);
  const stopWeb = async () => {
    web.kill();
    await ended;
  };
  const mishaps: string[] = [];
  let browser: Browser | undefined;

  return {
    home,
    project,
    origin: address.origin,
    /** It may be added to at any time. */
    script,
    requests: model.requests,
    stell,
    git,
    stopWeb,
    read: (path: string) => readFileSync(join(project, path), "utf8"),
    write: (path: string, content: string) => put(project, path, content),

    /** Starts a turn from the command line, and gives its session's id. Its questions wait. */
    start: (prompt: string, ...flags: string[]) => stell("exec", "--detach", ...flags, prompt),

    /** As `start`, and waits for the turn to succeed. */
    async finish(prompt: string, ...flags: string[]): Promise<string> {
      const session = await this.start(prompt, ...flags);
      await stell("attach", session);
      return session;
    },

    /** A new window, which gets in as a user does, by `door`. Any that was open before is closed. */
    async open(path = "/", options: BrowserContextOptions = DESKTOP, door = address): Promise<Page> {
      browser ??= await launch();
      await Promise.all(browser.contexts().map((context) => context.close()));
      const context = await browser.newContext({
        baseURL: door.origin,
        locale: "en",
        reducedMotion: "reduce",
        ...options,
      });
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("weberror", (error) => mishaps.push(error.error().stack || String(error.error())));
      context.on(
        "console",
        (line) => /Content.Security.Policy/.test(line.text()) && mishaps.push(line.text()),
      );
      context.on("request", (request) => {
        const url = request.url();
        if (url.startsWith("http") && new URL(url).origin !== door.origin) mishaps.push(`requested ${url}`);
      });
      const page = await context.newPage();
      await page.goto(`${path}${path.includes("?") ? "&" : "?"}${door.search.slice(1)}`);
      await settled(page);
      return page;
    },

    /** It fails if a page has thrown, broken its content policy or asked another host for anything. */
    async close(): Promise<void> {
      await browser?.close();
      await stopWeb();
      await stell("stop");
      model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
      if (mishaps.length) throw new Error(mishaps.join("\n"));
    },
  };
}
