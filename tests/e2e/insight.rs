//! What the user sees of many agents: the board, the trace, the statistics, progress and panes.

mod chat;
mod panes;
mod progress;
mod stats;

use crate::harness::*;

/// So that each reply costs 0.11.
fn set_prices(world: &World) {
    world.set("providers.scripted.prices.model.input", 1000.0);
    world.set("providers.scripted.prices.model.output", 2000.0);
}

fn view(world: &World, command: &str, session: &Session) -> (String, Vec<Value>) {
    let text = world.stell([command, &session.id]).run().success().stdout;
    (text, world.stell([command, &session.id, "--json"]).run().success().rows())
}

/// The line that holds `part`, with single spaces.
#[track_caller]
fn line_with(text: &str, part: &str) -> String {
    let line = text.lines().find(|line| line.contains(part));
    Vec::from_iter(line.unwrap_or_else(|| panic!("no {part:?} in:\n{text}")).split_whitespace())
        .join(" ")
}

#[test]
fn the_board_shows_the_graph_while_it_runs_and_the_verdicts_after() {
    let (world, gate) = (World::new(), Gate::new());
    set_prices(&world);
    let graph = json!([
        {"id": "base", "prompt": "Lay \u{1b}[2Jit", "verify": "test -e mended"},
        {"id": "free", "prompt": "Roam", "model": "scripted/unpriced"},
        {"id": "roof", "prompt": "Cover", "depends_on": ["base", "free"]},
    ]);
    world.model.script("Lead", [call("task", json!({"tasks": graph}))]);
    world.model.script("Lay", [say("Laid.").held(&gate), write_file("mended", "")]);
    world.model.script("Roam", []);
    world.model.script("Cover", []);
    let lead = world.detach("Lead");
    gate.wait_for(1);

    let (text, _) = view(&world, "tasks", &lead);
    assert_contains(line_with(&text, "Lay it"), "● base running");
    assert_eq!(line_with(&text, "Cover"), "●─╯ roof base, free pending Cover");

    gate.open();
    lead.wait_for("turn.completed");
    let (text, rows) = view(&world, "tasks", &lead);
    assert_contains(line_with(&text, "Lay it"), "base merged PASS (1 repair)");
    assert_contains(line_with(&text, "Lay it"), " 0.3300 ");
    assert_contains(line_with(&text, "Roam"), " unknown ");
    assert_eq!((&rows[0]["verdict"], &rows[0]["repairs"]), (&json!("pass"), &json!(1)));
    assert_eq!(rows[1]["effort"]["cost"], Value::Null);
    assert_eq!(rows[2]["depends_on"], json!([1, 2]));
}

#[test]
fn the_trace_sums_upward_and_one_unknown_price_makes_all_above_it_unknown() {
    let world = World::new();
    set_prices(&world);
    let tasks = json!([{"prompt": "Middle"}, {"prompt": "Cheap", "model": "scripted/unpriced"}]);
    world.model.script("Lead", [call("task", json!({"tasks": tasks}))]);
    world.model.script("Middle", [task("Leaf")]);
    world.model.script("Leaf", []);
    world.model.script("Cheap", []);
    world.exec("Lead").success();

    let (text, agents) = view(&world, "trace", &world.session("Lead"));

    let figures = |agent: &Value| {
        let tokens = ["own", "total"].map(|part| &agent[part]["usage"]["input_tokens"]);
        let cents = agent["total"]["cost"].as_f64().map(|cost| (cost * 100.0).round() as u64);
        json!([agent["title"], agent["depth"], tokens, cents])
    };
    let expected = json!([
        ["Lead", 0, [180, 540], null],
        ["Middle", 1, [180, 270], 33],
        ["Leaf", 2, [90, 90], 11],
        ["Cheap", 1, [90, 90], null],
    ]);
    assert_eq!(agents.iter().map(figures).collect::<Value>(), expected);
    assert_eq!(agents[0]["total"]["tool_ms"], 0, "waiting for subagents is no work");
    assert!(agents[0]["elapsed_ms"].as_u64() > agents[2]["elapsed_ms"].as_u64());
    assert_contains(line_with(&text, "Lead"), "completed 540 60 unknown");
    assert_contains(&text, format!("\n│ └ {}", world.session("Leaf").id));
    assert_contains(world.stell(["trace", "ffff0"]).run().exits(1).stderr, "no session");
}
