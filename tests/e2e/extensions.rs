//! Users' own instructions, skills, agents, commands, hooks and plugins.
//!
//! How the files are read is tested beside their reader. These show that they take effect.

mod agents;
mod answers;
mod api;
mod commands;
mod events;
mod guards;
mod instructions;
mod plugins;
mod relocated;
mod skills;

use crate::harness::*;

const PROJECT_SETTINGS: &str = ".claude/settings.json";

fn markdown(fields: &str, body: &str) -> String {
    format!("---\n{fields}\n---\n{body}\n")
}

/// Claude Code's settings, with a hook for each event, matcher and command.
fn hooks<'a>(all: impl IntoIterator<Item = (&'a str, &'a str, &'a str)>) -> Value {
    let mut events = serde_json::Map::new();
    for (event, matcher, command) in all {
        let groups = events.entry(event).or_insert(json!([])).as_array_mut().unwrap();
        groups.push(
            json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }),
        );
    }
    json!({ "hooks": events })
}

/// Gives the user these settings of Claude Code's.
fn claude_settings(world: &World, settings: &Value) {
    world.write(world.home.join(".claude/settings.json"), settings.to_string());
}

/// A command that prints this as a hook's answer.
fn answer(json: &Value) -> String {
    format!("printf %s '{json}'")
}

/// The payloads that hooks have appended to a file.
#[track_caller]
fn payloads(world: &World, file: &str) -> Vec<Value> {
    world.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The whole of the last request that a script has answered.
#[track_caller]
fn last_request(world: &World, marker: &str) -> String {
    let request = world.model.requests(marker).pop().expect("the model was never asked");
    ["system", "user", "tool"].map(|role| request.texts(role).join("\n")).join("\n")
}

fn read_file(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

fn load_skill(name: &str) -> Reply {
    call("load_skill", json!({ "name": name }))
}

fn delegate(agent: &str, prompt: &str) -> Reply {
    call("task", json!({ "agent": agent, "prompt": prompt }))
}

#[track_caller]
fn trust(world: &World) -> String {
    world.stell(["trust"]).run().success().stdout
}
