//! The home of a machine that serves others and works unattended, which each release leaves in `servers/`.

use stell_proto::Address;

use super::{STORED_KEY, stell, store_and_open};
use crate::harness::*;

#[test]
fn the_server_of_every_release_keeps_its_pin_tokens_schedules_and_goals() {
    store_and_open("servers", fill, check);
}

fn listen(world: &World) -> String {
    // With a supervisor running, the command prints the address and returns.
    stell(world, ["sessions"]);
    stell(world, ["serve", "--listen", "127.0.0.1:0"]).stdout.trim().to_owned()
}

fn pull(world: &World, address: &str) -> String {
    let (session, checkout) = (world.session("apart").id, world.home.join("laptop"));
    let mut pull = world.stell(["pull", &session, "--remote", address, "-C"]);
    let printed = pull.arg(checkout).run().success();
    printed.stdout + &printed.stderr
}

#[track_caller]
fn only(world: &World, noun: &str) -> Value {
    let [row] = stell(world, [noun, "list", "--json"]).rows().try_into().unwrap();
    row
}

fn fill(world: &World) {
    world.stell(["login"]).input(STORED_KEY).run().success();
    stell(world, ["exec", "--worktree", "apart"]);

    let address = listen(world);
    stell(world, ["token", "create", "phone", "--scope", "answer"]);
    stell(world, ["remote", "add", "big", &address]);
    world.sh("git clone -q . ~/laptop");
    pull(world, &address);

    let add = ["schedule", "add", "--cron", "0 3 * * *", "--tz", "UTC", "--in-place", "nightly"];
    let schedule = stell(world, add).stdout;
    stell(world, ["schedule", "pause", schedule.trim()]);

    let gate = Gate::new();
    world.model.script("reach", [say("Not yet.").held(&gate)]);
    let goal = stell(world, ["goal", "add", "--in-place", "--verify", "test -e reached", "reach"]);
    gate.wait_for(1);
    stell(world, ["goal", "pause", goal.stdout.trim()]);
    stell(world, ["stop"]);
}

fn check(world: &World) {
    let address = listen(world);
    let pin = address.parse::<Address>().unwrap().pin.unwrap().to_string();
    assert_eq!(only(world, "remote")["pin"], pin);
    let tokens = stell(world, ["token", "list", "--json"]).rows();
    assert!(tokens.iter().any(|it| it["name"] == "phone" && it["scope"] == "answer"), "{tokens:?}");
    assert_contains(pull(world, &address), "Nothing is new");

    world.model.script("nightly", [write_file("reached", "")]);
    let schedule = only(world, "schedule");
    assert_eq!(schedule["state"], "paused");
    let run = stell(world, ["schedule", "run", schedule["id"].as_str().unwrap()]).stdout;
    stell(world, ["attach", run.trim()]);

    let goal = only(world, "goal");
    assert_eq!(goal["state"], "paused");
    stell(world, ["goal", "resume", goal["id"].as_str().unwrap()]);
    wait_until("the goal to be reached", || only(world, "goal")["state"] == "done");
}
