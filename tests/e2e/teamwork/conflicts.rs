//! A conflict goes back to its subagent once.

use super::*;

/// A task and the user each write the files `one` and `two`. The task then looks, and runs `attempt`.
fn clash(world: &World, verify: &str, attempt: Reply) -> Running {
    let gate = Gate::new();
    let work = shell("echo theirs | tee one two >aside").held(&gate);
    let replies = [work, say("Done."), shell("cat one mine"), attempt, say("Resolved.")];
    let run = start(world, [job(world, "ash", json!({ "verify": verify }), replies)]);
    gate.wait_for(1);
    world.sh("echo mine | tee one two >mine");
    gate.open();
    run
}

#[track_caller]
fn assert_kept_as_before(world: &World) {
    assert_eq!(world.sh("cat one two; ls"), "mine\nmine\nREADME.md\nmine\none\ntwo\n");
    let branch = format!("stell/{}", session_of(world, "ash").id);
    assert_eq!(
        world.sh(format!("git grep '' {branch} | cut -d: -f2-")),
        "README.md:# A project\naside:theirs\none:theirs\ntwo:theirs\n"
    );
}

#[test]
fn a_conflict_that_the_subagent_resolves_is_checked_and_merged() {
    let world = World::new();

    clash(&world, "grep -q theirs one", shell("echo mine and theirs | tee one >two"))
        .wait()
        .success();

    assert_contains(heard(&world, "<ash>"), "In conflict:\none, two");
    assert_contains(
        world.model.told("<ash>", 2),
        "<<<<<<< merged meanwhile\nmine\n=======\ntheirs\n>>>>>>> yours\nmine",
    );
    assert_ended(&world, "ash", "merged pass");
    assert_eq!(world.sh("cat one two aside"), "mine and theirs\nmine and theirs\ntheirs\n");
    assert_eq!(world.sh("git branch --list 'stell/*'"), "");
}

#[test]
fn a_conflict_left_with_a_marker_or_an_unchanged_file_is_kept_as_it_was_before() {
    for attempt in [
        "true",
        "echo both >one; touch new",
        "echo both >one; sed -i '/^[<>]/d' two",
        "cp one copy; echo both | tee one >two",
    ] {
        let world = World::new();

        clash(&world, "true", shell(attempt)).wait().success();

        assert_ended(&world, "ash", "conflict unknown");
        assert_kept_as_before(&world);
        let told = world.model.told("parent", 0);
        assert_contains(&told, "In conflict: one, two");
        assert_contains(&told, format!("stell/{}", session_of(&world, "ash").id));
    }
}

#[test]
fn a_subagent_cancelled_in_the_middle_of_a_conflict_leaves_its_work_as_it_was_before() {
    let (world, gate) = (World::new(), Gate::new());
    let run = clash(&world, "", say("Never sent.").held(&gate));
    gate.wait_for(1);

    world.stell(["cancel", &world.session("parent").id]).run().success();

    run.wait().exits(130);
    assert_kept_as_before(&world);
}

#[test]
fn a_second_conflict_does_not_go_back() {
    let (world, gate) = (World::new(), Gate::new());
    let run = clash(&world, "", shell("echo both | tee one >two").held(&gate));
    gate.wait_for(1);
    world.write("one", "mine again\n");
    gate.open();

    run.wait().success();

    assert_ended(&world, "ash", "conflict unknown");
    assert_eq!(world.sh("cat one two"), "mine again\nmine\n");
    assert_eq!(on_branch(&world, "ash", "one"), "both\n");
}
