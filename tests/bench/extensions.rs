//! What a large set-up adds to a warm start, and to the first request.

use std::time::Duration;

use crate::harness::*;
use crate::measure::{STARTS, Timed, median};
use crate::puppet::words;

const SKILLS: usize = 200;
const TOOLS: usize = 500;
const MEMORIES: usize = 10_000;

/// It has a topic, or no memory would be looked for.
const PROMPT: &str = "Why does the invoice exporter of service 17 round its totals?";

const SERVER: &str = r#"
import json, sys

schema = {"type": "object", "properties": {"query": {"type": "string"}}}
tools = [
    {"name": f"tool_{n}", "description": f"Looks up records of kind {n}. " * 8, "inputSchema": schema}
    for n in range(int(sys.argv[1]))
]
results = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "many", "version": "1"},
    },
    "tools/list": {"tools": tools},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"#;

/// Gives a part of the first request that shows it to be in use.
type Addition = fn(&World) -> &'static str;

pub(crate) fn run() {
    println!("\n| Set-up | Warm start | Added | First request |\n|---|---|---|---|");
    let (bare, bytes) = measure(&[]);
    println!("| None | {bare:.1?} | | {bytes} bytes |");
    let rows: [(String, &[Addition]); 4] = [
        (format!("{SKILLS} skills"), &[add_skills]),
        (format!("{TOOLS} MCP tools"), &[add_tools]),
        (format!("{MEMORIES} memories"), &[add_memories]),
        ("All three".to_owned(), &[add_skills, add_tools, add_memories]),
    ];
    for (name, additions) in rows {
        let (time, bytes) = measure(additions);
        let added = (time.as_secs_f64() - bare.as_secs_f64()) * 1000.0;
        println!("| {name} | {time:.1?} | {added:+.1}ms | {bytes} bytes |");
    }
}

/// The median time from starting `stell exec` to the model's first request, and that one's size.
fn measure(additions: &[Addition]) -> (Duration, usize) {
    let world = World::new();
    world.set("memory.extract", false);
    let model = Timed::start(&world, 1_000_000, |_| words("Done."));
    let signs: Vec<_> = additions.iter().map(|add| add(&world)).collect();
    world.sh("sync");
    let start = |_| model.start_of(&mut world.stell(["exec", PROMPT]));
    start(0);
    let time = median((0..STARTS).map(start));
    let request = model.puppet.heard().pop().unwrap().body;
    signs.iter().for_each(|sign| assert_contains(&request, sign));
    (time, request.len())
}

fn add_skills(world: &World) -> &'static str {
    let (description, body) = ("Does one chore with care. ".repeat(8), "A step.\n".repeat(500));
    for n in 0..SKILLS {
        let text = format!("---\nname: chore-{n}\ndescription: {description}\n---\n{body}");
        world.write(format!(".claude/skills/chore-{n}/SKILL.md"), text);
    }
    "chore-0"
}

fn add_tools(world: &World) -> &'static str {
    let server = json!({ "command": "python3", "args": ["-c", SERVER, TOOLS.to_string()] });
    world.write(
        world.home.join(".claude.json"),
        json!({ "mcpServers": { "many": server } }).to_string(),
    );
    world.stell(["mcp", "list"]).run().success();
    "tool_0"
}

fn add_memories(world: &World) -> &'static str {
    let parts = ["invoice exporter", "login page", "search index", "mail queue", "build cache"];
    for n in 0..MEMORIES {
        let (part, service) = (parts[n % parts.len()], n / parts.len());
        let text = format!("The {part} of service {service} is looked after by team {}.\n", n % 97);
        world.write(world.stell_home.join(format!("memory/{n}.md")), text);
    }
    world.stell(["memory", "search", "invoice"]).run().success();
    "looked after by team"
}
