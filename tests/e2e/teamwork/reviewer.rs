//! A reviewing agent, for work that has no check.

use super::*;

const REVIEWER: &str = "Review the work that another agent";

#[test]
fn a_reviewer_can_fail_work_and_never_passes_it() {
    let world = World::new();
    world.set("agents.review", true);
    world.set("agents.max_parallel", 1);
    world.model.improvise(REVIEWER, |request| match request.texts("user")[0].contains("+wrong") {
        true => say("FAIL: the sum is off"),
        false => say("PASS"),
    });
    let work = [write_file("sum", "wrong\n"), say("Done."), write_file("sum", "right\n")];
    let checked = job(&world, "elm", json!({ "verify": "true" }), [write_file("elm", "wrong\n")]);

    let told = delegate(&world, [job(&world, "ash", json!({}), work), checked]);

    assert_ended(&world, "ash", "merged unknown");
    assert_ended(&world, "elm", "merged pass");
    assert_contains(heard(&world, "<ash>"), "the sum is off");
    assert_contains(told, "A reviewing agent found no fault.");
    assert_eq!(world.read("sum"), "right\n");
}

#[test]
fn work_whose_reviewer_does_not_finish_is_not_merged() {
    let world = World::new();
    world.set("agents.review", true);
    world.model.script(REVIEWER, [error(400)]);

    let told = delegate(
        &world,
        [job(&world, "ash", json!({}), [write_file("sum", ""), say("Done."), say("Done.")])],
    );

    assert_ended(&world, "ash", "rejected blocked");
    assert_contains(told, "a scripted failure");
    assert!(!world.exists("sum"));
}
