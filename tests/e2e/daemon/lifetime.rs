//! How the one supervisor comes and goes.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::Signal;

use crate::harness::*;

/// Starts `stell serve`, and waits until it listens.
fn serve(world: &World, flags: &[&str]) -> Running {
    let server = world.stell(["serve"]).args(flags).start();
    wait_until("the supervisor to listen", || server.stderr().contains("listening"));
    server
}

#[test]
fn eight_clients_at_once_share_one_supervisor() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("greet", [say("Hello.").held(&gate)]);

    let clients = [(); 8].map(|()| world.stell(["exec", "greet"]).start());
    gate.wait_for(8);

    assert_eq!(world.stell(["status", "--json"]).run().success().json()["turns"], 8);
    let servers = || world.processes().into_iter().filter(|it| it.command.contains("stell serve"));
    wait_until("all supervisors but one to give way", || servers().count() == 1);
    assert_eq!(servers().next().map(|server| server.pid), world.supervisor());
    gate.open();
    for client in clients {
        assert_eq!(client.wait().success().stdout, "Hello.\n");
    }
}

#[test]
fn status_and_stop_start_nothing_and_sessions_does() {
    let world = World::new();

    let status = world.stell(["status", "--json"]).run().success().json();
    world.stell(["stop"]).run().success();

    assert_eq!(status["running"], false);
    assert_eq!(world.processes(), []);
    assert!(world.stell(["sessions", "--json"]).run().success().rows().is_empty());
    assert!(world.supervisor().is_some());
}

#[test]
fn stop_returns_once_all_has_exited_and_the_next_supervisor_goes_on() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [shell("echo once >>runs"), say("Finished.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);

    assert_contains(world.stell(["stop"]).run().success().stdout, "1 turn");

    assert_eq!(world.processes(), []);
    gate.open();
    assert_eq!(world.stell(["attach", &session.id]).run().success().stdout, "Finished.\n");
    assert_eq!(world.read("runs"), "once\n");
}

#[test]
fn a_supervisor_leaves_when_idle_and_not_while_a_turn_runs() {
    let (busy, idle, gate) = (World::new(), World::new(), Gate::new());
    busy.model.script("work", [say("Finished.").held(&gate)]);
    let server = serve(&busy, &["--idle-exit", "1"]);
    let session = busy.detach("work");
    gate.wait_for(1);
    let first = busy.supervisor();

    // This one starts later with the same period, so by its end that period has passed.
    idle.stell(["serve", "--idle-exit", "1"]).run().success();

    assert_eq!(busy.supervisor(), first);
    gate.open();
    session.wait_for("turn.completed");
    server.wait().success();
    assert_eq!(idle.supervisor(), None);
}

#[test]
fn a_second_serve_is_refused_and_the_first_ends_cleanly_on_sigterm() {
    let world = World::new();
    let first = serve(&world, &[]);

    assert_contains(world.stell(["serve"]).run().exits(1).stderr, "stell stop");

    assert_eq!(world.supervisor(), Some(first.pid()));
    signal(first.pid(), Signal::SIGTERM);
    first.wait().success();
    assert_eq!(world.supervisor(), None);
}

#[test]
fn the_socket_of_a_killed_supervisor_misleads_nobody() {
    let world = World::new();
    let killed = serve(&world, &[]);
    signal(killed.pid(), Signal::SIGKILL);
    assert_eq!(killed.wait().code, None);

    assert_eq!(world.supervisor(), None);
    world.stell(["sessions"]).run().success();
    assert!(world.supervisor().is_some());
}

#[test]
fn only_its_owner_can_enter_stell_home_or_read_the_token() {
    let world = World::new();
    world.sh("chmod 755 ~/.stell");

    world.stell(["sessions"]).run().success();

    let status = world.stell(["status", "--json"]).run().success().json();
    let mode = |path: &str| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(world.stell_home.to_str().unwrap()), 0o700);
    assert_eq!(mode(status["token_file"].as_str().unwrap()), 0o600);
}

#[test]
fn a_stell_home_too_long_for_a_socket_is_explained() {
    let world = World::new();
    let long = world.home.join("long".repeat(30));

    let run = world.stell(["sessions"]).env("STELL_HOME", long).run().exits(2);

    assert_contains(run.stderr, "set STELL_HOME to a shorter path");
}
