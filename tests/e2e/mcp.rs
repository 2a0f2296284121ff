//! MCP servers: the official ones, the conformance suite, and one that misbehaves on request.

mod approvals;
mod commands;
mod confinement;
mod conformance;
mod lifetime;
mod official;
mod remote;
mod runners;
mod sharing;
mod tool_list;

use crate::harness::*;

/// Adds a `[[mcp_servers]]` table to the user's settings. Call [`World::set`] before this.
fn declare(world: &World, name: &str, settings: Value) {
    let lines = settings.as_object().unwrap().iter().map(|(key, value)| match value.as_object() {
        Some(table) => {
            table.iter().map(|(name, value)| format!("{key}.{name} = {value}\n")).collect()
        }
        None => format!("{key} = {value}\n"),
    });
    let (old, lines) = (world.read(world.settings_file()), String::from_iter(lines));
    world.write(world.settings_file(), format!("{old}[[mcp_servers]]\nname = {name:?}\n{lines}"));
}

/// Declares `mcp/puppet.py` with these quirks, and with `more` settings. It asks about `act` alone.
fn puppet(world: &World, name: &str, quirks: &[&str], more: Value) {
    let script = world.root().join("puppet.py");
    world.write(&script, include_str!("mcp/puppet.py"));
    let mut settings = json!({
        "command": "python3",
        "args": ([&[script.to_str().unwrap()], quirks].concat()),
        "readonly_tools": ["echo", "sh", "die", "hang", "redefine"],
    });
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    declare(world, name, settings);
}

fn echo(server: &str, message: &str) -> Reply {
    call(&format!("mcp__{server}__echo"), json!({ "message": message }))
}

/// Has a puppet run a script, with the rights that it has.
fn sh(server: &str, script: impl AsRef<str>) -> Reply {
    call(&format!("mcp__{server}__sh"), json!({ "script": script.as_ref() }))
}

/// Runs a turn of these steps with nobody to answer, and gives what the model was told of each.
#[track_caller]
fn told<const N: usize>(world: &World, prompt: &str, steps: [Reply; N]) -> [String; N] {
    world.model.script(prompt, steps);
    world.exec(prompt).success();
    std::array::from_fn(|step| world.model.told(prompt, step))
}

/// The rows of `stell mcp list`, which waits for each server's start.
#[track_caller]
fn start_all(world: &World) -> Vec<Value> {
    world.stell(["mcp", "list", "--json"]).run().success().rows()
}

fn puppets(world: &World) -> Vec<Process> {
    let is_puppet = |it: &Process| it.command.contains("puppet.py");
    world.processes().into_iter().filter(is_puppet).collect()
}
