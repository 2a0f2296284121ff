// Plays a user and a model for one conformance scenario. All that the server sees comes from stell.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(`${process.env.HOME}/s`);
const env = { ...process.env, STELL_HOME: home, BROWSER: "curl --silent --location" };

function stell(...words) {
  const run = spawnSync(`${import.meta.dirname}/stell`, words, { env, encoding: "utf8" });
  console.error(words, run.stdout, run.stderr);
  return run;
}

const toml = (value) =>
  value?.constructor === Object
    ? `{ ${Object.entries(value).map(([key, item]) => `"${key}" = ${toml(item)}`).join(", ")} }`
    : Array.isArray(value) ? `[${value.map(toml).join(", ")}]` : JSON.stringify(value);
const save = (file, table) =>
  writeFileSync(`${home}/${file}`, Object.entries(table).map(([key, value]) => `${key} = ${toml(value)}\n`).join(""));

// Runs a turn in which the model makes these calls, and gives what it was told.
async function turn(calls) {
  const wrapped = calls.map(([name, values]) => ({ tool: "call_tool", arguments: { name, arguments: JSON.stringify(values) } }));
  save("script.toml", { version: 1, agent: [{ reply: [{ calls: wrapped }, { text: "Done." }] }] });
  const session = stell("exec", "--detach", "go").stdout.trim();
  for (let answered = 0; ; await setTimeout(50)) {
    const events = readFileSync(`${home}/sessions/${session}/events.jsonl`, "utf8").split("\n").slice(0, -1).map(JSON.parse);
    const all = (...types) => events.filter((event) => types.includes(event.type)).map((event) => event.data);
    const choices = all("user.asked")[answered]?.choices;
    if (choices) {
      stell("answer", session, choices.find((choice) => choice.includes("defaults")) ?? choices[0] ?? "text");
      answered += 1;
    } else if (all("turn.completed", "turn.failed").length > 0) {
      return all("tool.completed", "tool.failed").map((result) => result.output).join("\n");
    }
  }
}

async function calls(server) {
  const tool = (name) => `mcp__s__${name}`;
  if (scenario === "json-schema-2020-12-preservation") {
    const found = await turn([["tool_search", { query: tool(server.tools[0]) }]]);
    return [[tool(server.tools[1]), { schema: JSON.parse(found.match(/^\{.*\}$/m)[0]) }]];
  }
  const samples = { add_numbers: { a: 1, b: 2 } };
  const wanted = context.toolCalls ?? server.tools.map((name) => ({ name, arguments: samples[name] ?? {} }));
  return wanted.map((call) => [tool(call.name), call.arguments]);
}

const { client_id, client_secret } = context;
const oauth = { client_metadata_url: "https://conformance-test.local/client-metadata.json", client_id, client_secret };
save("config.toml", {
  model: "script/model",
  mode: "bypass",
  "providers.script": { api: "script", script: `${home}/script.toml` },
  mcp_servers: [JSON.parse(JSON.stringify({ name: "s", url: process.argv.at(-1), oauth }))],
});

// Like a person, it logs in when it is told to, and gives up after three times.
for (let logins = 0; ; logins += 1) {
  const [server] = JSON.parse(stell("mcp", "list", "--json").stdout);
  const told = server.tools.length > 0 && server.state === "ready" ? await turn(await calls(server)) : server.problem;
  console.error(told);
  if (!told.includes("stell mcp login") || logins === 3 || stell("mcp", "login", "s").status !== 0) break;
}
stell("stop");
