// MCP servers that come with their code: forging, reviewing and sharing them.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { button, conversation, sees } from "./harness/acts.ts";
import { faults, gate, PHONE, startWorld, type World } from "./harness/world.ts";

let world: World;
beforeAll(async () => {
  world = await startWorld({ programs: ["uv"] });
});
afterAll(() => world.close());

/** A server with one tool. It has no SDK, which would have to be downloaded. */
const adder = (sum: string) => `import json, sys
TOOL = {"name": "add", "description": "Adds two numbers", "inputSchema": {"type": "object"}}
for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request.get("params", {})
    reply = {"error": {"code": -32601, "message": "no such method"}}
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "adder", "version": "1"}}
        reply = {"result": {"protocolVersion": params["protocolVersion"], **about}}
    elif method == "tools/list":
        reply = {"result": {"tools": [TOOL]}}
    elif method == "tools/call":
        a, b = params["arguments"]["a"], params["arguments"]["b"]
        reply = {"result": {"content": [{"type": "text", "text": str(${sum})}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`;

const manifest = (name: string, more: object = {}) =>
  JSON.stringify({
    version: 1,
    name,
    description: "Adds <b>numbers</b>",
    command: "python3",
    args: ["adder.py"],
    variables: { ADDER_KEY: "Unlocks large sums" },
    examples: [{ tool: "add", arguments: { a: 20, b: 22 }, contains: ["42"] }],
    ...more,
  });

const part = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const code = (page: Page) => page.getByRole("group", { name: "adder.py", exact: true });
const server = (page: Page, name: string) =>
  page.getByRole("listitem").filter({ has: button(page, `Export ${name}`) });
const upload = (name: string, buffer: Buffer) => ({ name, mimeType: "application/octet-stream", buffer });

test("a forged server is a draft once it has passed its trial, and a server once accepted", async () => {
  const repairing = gate();
  world.script["add up numbers"] = [
    {
      calls: [
        ["read_file", { path: "forge/openapi.yaml" }],
        ["read_file", { path: "stell-mcp.json" }],
      ],
    },
    {
      calls: [
        ["write_file", { path: "stell-mcp.json", content: manifest("sums") }],
        ["write_file", { path: "adder.py", content: adder("a - b") }],
      ],
    },
    { text: "Written." },
    {
      text: ["Mending it.", repairing],
      calls: [["write_file", { path: "adder.py", content: adder("a + b") }]],
    },
    { text: "Mended." },
  ];
  const page = await world.open("/setup?tab=mcp");
  const dialog = page.getByRole("dialog");
  await button(page, "Forge a server").click();
  await dialog.getByLabel("What it should do").fill("add up numbers");
  await dialog.getByLabel("Name").fill("sums");
  await dialog.getByLabel("OpenAPI").setInputFiles(upload("huge.yaml", Buffer.alloc(3 * 2 ** 20 + 1)));
  await button(dialog, "Forge").click();
  expect(await dialog.getByRole("alert").textContent()).toBe("huge.yaml is larger than 3.0 MiB.");
  expect(await faults(page)).toEqual([]);

  const api = "openapi: 3.0.3\ninfo: { title: Süms, version: '1' }\npaths: { /sum: { get: {} } }\n";
  await dialog.getByLabel("OpenAPI").setInputFiles(upload("sums.yaml", Buffer.from(api)));
  await dialog.getByLabel("Name").press("Enter");
  await conversation(page)
    .getByRole("button", { name: /^Trial.*FAIL/ })
    .click();
  await sees(page, /should have answered with "42"/);
  const review = page.getByRole("link", { name: "Review sums" });
  expect(await review.count()).toBe(0);
  expect(world.requests.at(-1)).toContain("title: Süms");

  repairing.open();
  await review.click();
  expect(await code(page).textContent()).toContain("str(a + b)");
  expect(await part(page, "Trial").textContent()).toContain("ok: add");
  expect(await part(page, "What it may do").textContent()).toMatch(/ADDER_KEY.*Unlocks large sums/);
  await page.getByText("The forge: an agent wrote it").waitFor();
  expect(await faults(page)).toEqual([]);
  expect(await world.stell("mcp", "list")).not.toContain("adder.py");

  await button(page, "Accept").press("Enter");
  await server(page, "sums").getByText("Ready").waitFor();
  await part(page, "Drafts").waitFor({ state: "detached" });
  expect(await world.stell("mcp", "list")).toContain("sums");
});

test("on a phone, an import hides nothing, is accepted only as it was shown, and can be passed on", async () => {
  const packed = (hosts: string[]) => {
    world.write("gift/stell-mcp.json", manifest("gift", { grants: { hosts } }));
    return execFileSync("tar", ["-cz", "-C", world.project, "gift"]);
  };
  world.write("gift/adder.py", `# <img src=x> \u202e\npass${" ".repeat(3000)}# far off\n${adder("a + b")}`);
  world.write("gift/.env", "ADDER_KEY=hush\n");
  const page = await world.open("/setup?tab=mcp", PHONE);
  const dialog = page.getByRole("dialog");
  const bring = async (archive: Buffer, name = "") => {
    await dialog.getByLabel("Archive").setInputFiles(upload("gift.mcp.tar.gz", archive));
    await dialog.getByLabel("Name").fill(name);
    await button(dialog, "Import").click();
  };
  await button(page, "Import a server").click();
  await bring(Buffer.from("no archive"));
  expect(await dialog.getByRole("alert").textContent()).toContain("not a .tar.gz");
  await bring(packed([]));

  expect(await code(page).textContent()).toMatch(/^1# <img src=x> \\u\{202e\}2pass {3000}# far off/);
  await page.getByText("Hidden characters in 1 line").waitFor();
  await page.getByText("Adds <b>numbers</b>", { exact: true }).waitFor();
  expect(await part(page, "Left out of the import").textContent()).toContain(".env");
  expect(await faults(page)).toEqual([]);

  // Another client puts a draft that asks for more in its place.
  await page.request.delete("/api/mcp-drafts/gift");
  await page.request.post("/api/mcp-drafts", { data: { archive: packed(["sums.test"]).toString("base64") } });
  await button(page, "Accept").click();
  await page.getByText("This draft has changed").waitFor();
  expect(await part(page, "What it may do").textContent()).not.toContain("sums.test");
  expect(await world.stell("mcp", "list")).not.toContain("gift");
  await button(page, "Review the new version").click();
  await part(page, "What it may do").getByText("sums.test").waitFor();
  await button(page, "Accept").click();
  await server(page, "gift").getByText("Ready").waitFor();

  await button(page, "Export gift").click();
  await dialog.getByText("Whoever uses it sets: ADDER_KEY.").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), button(dialog, "Download").click()]);
  expect(download.suggestedFilename()).toBe("gift.mcp.tar.gz");
  await button(page, "Import a server").click();
  await bring(readFileSync(await download.path()), "copy");
  expect(await code(page).textContent()).toContain("str(a + b)");

  await button(page, "MCP servers").click();
  await part(page, "Drafts").getByText("Imported").waitFor();
  expect(await faults(page)).toEqual([]);
  await button(page, "Discard copy").click();
  await button(dialog, "Discard").click();
  await part(page, "Drafts").waitFor({ state: "detached" });
  await page.goBack();
  await page.getByText("No such draft").waitFor();
});
