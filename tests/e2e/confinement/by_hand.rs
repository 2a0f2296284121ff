//! `stell sandbox -- COMMAND`: an agent's walls around a command of the user's.

use std::process::Command;

use super::*;

fn confined(world: &World, script: &str) -> Command {
    world.stell(["sandbox", "--", "sh", "-c", script])
}

in_every_sandbox!(a_command_has_an_agents_walls);

fn a_command_has_an_agents_walls(world: World) {
    let (listed, other) = (Server::start(), Server::start());
    world.set("sandbox.allow_hosts", [listed.address.to_string()]);
    world.write("../.ssh/id_ed25519", SECRET);
    let trial = Trial::new()
        .allows("touch inside \"$(mktemp)\"")
        .allows(listed.fetch_by_proxy("127.0.0.1"))
        .refuses(other.fetch_by_proxy("127.0.0.1"))
        .refuses(other.fetch_directly())
        .refuses("touch ~/outside")
        .refuses(reads("../.ssh/id_ed25519"))
        .refuses(reads(world.settings_file()))
        .refuses(format!("printenv {KEY_VARIABLE}"));

    let run = confined(&world, &trial.install(&world)).run().success();

    trial.check(&world, &run.stdout);
}

#[test]
fn input_output_and_status_are_the_commands_own() {
    let world = World::new();

    let run =
        confined(&world, "tr a-z A-Z; echo aside >&2; exit 7").input("quiet\n").run().exits(7);

    assert_eq!(run.stdout, "QUIET\n");
    assert!(run.stderr.ends_with("aside\n"), "{run:#?}");
    confined(&world, "kill -TERM $$").run().exits(128 + 15);
    assert_eq!(world.supervisor(), None);
}

#[test]
fn a_program_that_does_not_exist_is_named() {
    let world = World::new();

    let run = world.stell(["sandbox", "--", "no-such-program"]).run();

    assert_ne!(run.code, Some(0));
    assert_contains(run.printed().stderr, "no-such-program");
}

#[test]
fn the_level_and_the_directory_can_be_chosen() {
    let world = World::new();
    world.write("inner/file", "found\n");
    let flags = ["sandbox", "-C", "inner", "--sandbox", "read-only", "--"];

    let run = world.stell(flags).args(["sh", "-c", "cat file && touch new"]).run().exits(1);

    assert_eq!(run.stdout, "found\n");
    assert!(!world.exists("inner/new"));
}

#[test]
fn a_protected_path_is_put_back_and_nothing_is_left_running() {
    let world = World::new();

    let run = confined(&world, "touch .envrc; setsid sleep 600 &").run().success();

    assert_contains(run.stderr, ".envrc is protected");
    assert!(!world.exists(".envrc"));
    wait_until("the end of the command's children", || world.processes().is_empty());
}
