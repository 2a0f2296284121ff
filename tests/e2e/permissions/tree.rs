//! The top session's mode, rules and answers reach all the way down.

use super::Verdict::{Allow, Ask, Deny};
use super::*;

/// Scripts `top`, which starts `middle`, which starts `bottom`, which takes these steps.
fn three_generations(world: &World, steps: impl IntoIterator<Item = Reply>) {
    world.model.script("top", [task("middle")]);
    world.model.script("middle", [task("bottom")]);
    world.model.script("bottom", steps);
}

#[test]
fn a_parents_mode_and_rules_bind_its_grandchild() {
    let world = World::new();
    world.write(".stell/config.toml", "permissions.deny = ['write_file(denied)']");
    three_generations(
        &world,
        [write_file("edited", ""), shell("touch asked"), write_file("denied", "")],
    );

    world.stell(["exec", "--mode", "accept-edits", "top"]).run().success();

    assert_eq!(verdicts(&world.session("bottom")), [Allow, Ask, Deny]);
    assert_eq!(world.sh("ls"), "README.md\nedited\n");
}

#[test]
fn a_grandchilds_question_is_shown_and_answered_at_the_top() {
    let world = in_mode("ask");
    three_generations(&world, [shell("touch approved")]);
    let run = Detached::start(&world, "top");
    let watcher = world.stell(["attach", &run.session.id]).start();

    let asker = run.question().session;
    wait_until("the question at the top", || watcher.stderr().contains("stell approve"));
    let answer = run.answer(["approve"]);
    watcher.wait().success();

    assert_eq!(asker, world.session("bottom").id);
    assert_contains(answer.stdout, asker);
    assert!(world.exists("approved"));
}

#[test]
fn a_yes_for_always_to_a_subagent_is_saved_for_the_users_project() {
    let world = in_mode("ask");
    three_generations(&world, [write_file("notes", "from below")]);
    let run = Detached::start(&world, "top");

    run.answer(["approve", "--always"]);
    run.finish();

    let steps = [write_file("notes", "from above"), write_file("other", "")];
    assert_eq!(unattended(&world, "again", steps), [Allow, Ask]);
}

#[test]
fn a_yes_for_the_session_to_a_subagent_holds_in_later_turns() {
    let world = in_mode("ask");
    let [same, other] = ["mktemp run.XXXXXX", "mktemp other.XXXXXX"].map(shell);
    world.model.script("top", [task("helper"), say("Done."), same.clone(), other]);
    world.model.script("helper", [same]);
    let run = Detached::start(&world, "top");

    run.answer(["approve", "--session"]);
    run.finish();
    world.stell(["stop"]).run().success();
    world.stell(["exec", "--session", &run.session.id, "more"]).run().success();

    let verdicts = verdicts(&run.session);
    assert!(verdicts.ends_with(&[Allow, Ask]), "{verdicts:?}");
}

#[test]
fn siblings_that_ask_at_once_each_get_their_own_answer() {
    let world = in_mode("ask");
    let siblings = ["left", "right"];
    world.model.script("top", [tasks(siblings)]);
    siblings.iter().for_each(|name| world.model.script(name, [write_file(name, "")]));
    let run = Detached::start(&world, "top");
    let [left, right] = siblings.map(|name| world.session(name).wait_for("permission.requested"));

    world.stell(["approve", &right.session]).run().success();
    world.stell(["deny", &left.session]).run().success();
    run.finish();

    assert_eq!(world.sh("ls"), "README.md\nright\n");
}
