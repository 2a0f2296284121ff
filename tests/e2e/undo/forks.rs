//! A fork continues its origin's conversation by reference.

use super::*;

fn fork<'a>(origin: &Chat<'a>) -> Chat<'a> {
    let session = origin.world.session_by_id(origin.ok("fork").stdout.trim());
    Chat { world: origin.world, session }
}

#[track_caller]
fn assert_extends(later: &Request, earlier: &Request) {
    assert_eq!(later.messages()[..earlier.messages().len()], *earlier.messages());
    assert_eq!(later.body["tools"], earlier.body["tools"]);
}

#[test]
fn a_fork_extends_its_origins_request_and_copies_no_history() {
    let world = World::new();
    let origin = Chat::after_command(&world, "echo a-long-history");
    let (last, log) = (world.model.requests("turn").pop().unwrap(), origin.session.events());
    world.write("AGENTS.md", "Instructions that came later.\n");

    let fork = fork(&origin);
    let request = fork.next_request();

    assert_extends(&request, &last);
    assert_eq!(prompts(&request), ["turn 1", "turn next"]);
    assert_lacks(world.read(&fork.session.log), "a-long-history");
    assert_eq!(origin.session.events(), log);
}

#[test]
fn a_fork_of_a_fork_has_what_came_before_each_and_nothing_since() {
    let world = World::new();
    let origin = Chat::after_command(&world, "true");
    world.model.script("turn", vec![say("Noted."); MAX_STEPS]);
    let first = fork(&origin);
    origin.prompt("turn of the origin alone");
    first.prompt("turn of both forks");
    let last = world.model.requests("turn").pop().unwrap();
    let second = fork(&first);
    first.prompt("turn of the first fork alone");
    world.stell(["stop"]).run().success();

    let request = second.next_request();

    assert_extends(&request, &last);
    assert_eq!(prompts(&request), ["turn 1", "turn of both forks", "turn next"]);
    assert_eq!(
        prompts(&origin.next_request()),
        ["turn 1", "turn of the origin alone", "turn next"]
    );
}

#[test]
fn a_fork_follows_an_earlier_undo_of_its_origin_and_not_a_later_one() {
    let world = World::new();
    let origin = Chat::after(&world, &[&[], &[], &[]]);
    origin.ok("undo");
    let fork = fork(&origin);
    origin.ok("undo");

    assert_eq!(prompts(&fork.next_request()), ["turn 1", "turn 2", "turn next"]);
}

#[test]
fn an_undo_in_a_fork_takes_back_its_own_turn_only() {
    let world = World::new();
    let origin = Chat::begin(&world, [must("touch origin"), say("Done."), must("touch fork")]);
    let fork = fork(&origin);
    fork.prompt("turn 2");

    fork.ok("undo");

    assert!(world.exists("origin") && !world.exists("fork"));
    assert_eq!(prompts(&fork.next_request()), ["turn 1", "turn next"]);
}

#[test]
fn a_fork_in_the_middle_of_a_call_does_not_run_it() {
    let world = World::new();
    world.model.script("turn", [shell("echo ran >>count; sleep 600"), say("Noted.")]);
    let origin = Chat { world: &world, session: world.detach("turn 1") };
    wait_until("the command", || world.exists("count"));

    let request = fork(&origin).next_request();

    assert_eq!(request.texts("tool").len(), 1);
    assert_eq!(world.read("count"), "ran\n");
}
