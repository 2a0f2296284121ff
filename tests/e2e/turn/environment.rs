//! Whose variables a turn gets, and where the model's key may go.

use std::fs;
use std::path::PathBuf;

use crate::harness::*;

/// The files in the user's home, stell's own included, that hold `text`.
fn files_holding(world: &World, text: &str) -> Vec<PathBuf> {
    let mut files = files_under(&world.home);
    files.retain(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text));
    files
}

#[test]
fn each_client_brings_its_own_directory_variables_and_key() {
    let world = World::new();
    world.write("../other/README.md", "");
    world.model.script("report", [shell("echo \"$COLOUR/${SHAPE-none}\" >seen")]);

    let first = [("COLOUR", "red"), ("SHAPE", "round"), (KEY_VARIABLE, "first-key")];
    world.stell(["exec", "report"]).envs(first).run().success();
    let supervisor = world.supervisor();
    let second = [("COLOUR", "blue"), (KEY_VARIABLE, "second-key")];
    world.stell(["exec", "-C", "../other", "report"]).envs(second).run().success();

    assert_eq!(world.supervisor(), supervisor);
    assert_eq!(world.read("seen"), "red/round\n");
    assert_eq!(world.read("../other/seen"), "blue/none\n");
    let keys = world.model.requests("report").into_iter().map(|request| request.key.unwrap());
    assert_eq!(Vec::from_iter(keys), ["first-key", "first-key", "second-key", "second-key"]);
}

#[test]
fn a_later_turn_takes_the_variables_of_the_client_that_starts_it() {
    let world = World::new();
    let report = shell("echo $COLOUR >>seen");
    world.model.script("report", [report.clone(), say("One."), report]);
    world.stell(["exec", "report"]).env("COLOUR", "red").run().success();

    let id = world.session("report").id;
    world.stell(["exec", "--session", &id, "again"]).env("COLOUR", "blue").run().success();

    assert_eq!(world.read("seen"), "red\nblue\n");
}

in_every_sandbox!(the_key_reaches_the_provider_and_neither_commands_nor_the_disk);

/// The variable's name gives no hint, so only the settings can mark it as secret.
fn the_key_reaches_the_provider_and_neither_commands_nor_the_disk(world: World) {
    world.set("providers.scripted.api_key_env", "PLAIN");
    world.model.script("lead", [shell("env"), task("help")]);
    world.model.script("help", [shell("env")]);

    let variables = [("PLAIN", KEY), ("COLOUR", "heliotrope")];
    let run = world.stell(["exec", "--json", "lead"]).envs(variables).run().success();
    world.stell(["stop"]).run().success();

    for agent in ["lead", "help"] {
        assert_eq!(world.model.requests(agent)[0].key.as_deref(), Some(KEY));
        assert_contains(world.model.told(agent, 0), "COLOUR=heliotrope");
        assert_lacks(world.model.told(agent, 0), KEY);
    }
    assert_lacks(run.stdout + &run.stderr, KEY);
    assert!(!files_holding(&world, "heliotrope").is_empty());
    assert_eq!(files_holding(&world, KEY), Vec::<PathBuf>::new());
}

#[test]
fn a_key_can_come_from_a_command() {
    let world = World::new();
    world.set("providers.scripted.api_key_command", "echo from-the-$((6 * 7))nd-vault");
    world.model.script("greet", []);

    world.stell(["exec", "greet"]).env_remove(KEY_VARIABLE).run().success();
    world.stell(["stop"]).run().success();

    assert_eq!(world.model.requests("greet")[0].key.as_deref(), Some("from-the-42nd-vault"));
    assert_eq!(files_holding(&world, "from-the-42nd-vault"), Vec::<PathBuf>::new());
}
