//! `stell approve` and `stell deny`, and how long a yes holds.

use super::Verdict::{Allow, Ask};
use super::*;

const COUNT: &str = "mktemp run.XXXXXX";

/// How often [`COUNT`] has run.
fn runs(world: &World) -> usize {
    world.sh("ls").matches("run.").count()
}

#[test]
fn a_plain_yes_allows_one_call() {
    let world = in_mode("ask");
    world.model.script("twice", [shell(COUNT), shell(COUNT)]);
    let run = Detached::start(&world, "twice");
    run.question();
    assert_eq!(runs(&world), 0);

    assert_contains(run.answer(["approve"]).stdout, COUNT);
    run.answer(["deny"]);
    run.finish();

    assert_eq!(runs(&world), 1);
}

#[test]
fn a_no_gives_the_model_its_reason() {
    let world = in_mode("ask");
    world.model.script("try", [shell(COUNT), say("Understood.")]);
    let run = Detached::start(&world, "try");

    run.answer(["deny", "--reason", "use the makefile"]);

    assert_eq!(run.finish().stdout, "Understood.\n");
    assert_contains(world.model.told("try", 0), "use the makefile");
    assert_eq!(run.session.only("permission.resolved").text("decided_by"), "user");
    assert_eq!(runs(&world), 0);
}

#[test]
fn a_yes_for_the_session_holds_in_its_later_turns_and_in_no_other_session() {
    let world = in_mode("ask");
    let later = [shell(COUNT), shell("mktemp other.XXXXXX")];
    world
        .model
        .script("first", [shell(COUNT), shell(COUNT), say("Done.")].into_iter().chain(later));
    let run = Detached::start(&world, "first");

    run.answer(["approve", "--session"]);
    run.finish();
    world.stell(["stop"]).run().success();
    world.stell(["exec", "--session", &run.session.id, "more"]).run().success();

    assert_eq!(verdicts(&run.session), [Ask, Allow, Allow, Ask]);
    assert_eq!(unattended(&world, "second", [shell(COUNT)]), [Ask]);
    assert_eq!(runs(&world), 3);
}

#[test]
fn a_yes_for_always_holds_in_that_project_and_in_no_other() {
    let mut world = in_mode("ask");
    world.write("inner/file", "");
    world.write("../other/file", "");
    world.model.script("first", [shell(COUNT)]);
    let run = Detached::start(&world, "first");
    let rule = format!("run_shell({COUNT})");
    assert_eq!(run.question().data["rules"], json!([rule]));

    assert_contains(run.answer(["approve", "--always"]).stdout, &rule);
    run.finish();

    assert!(!world.exists(".stell"));
    world.project.push("inner");
    assert_eq!(unattended(&world, "second", [shell(COUNT), shell("touch new")]), [Allow, Ask]);
    world.project = world.home.join("other");
    assert_eq!(unattended(&world, "third", [shell(COUNT)]), [Ask]);
}

#[test]
fn a_question_that_no_rule_could_lift_takes_no_lasting_yes() {
    let world = World::new();
    world.set("permissions.ask", ["run_shell(mktemp *)"]);
    world.model.script("try", [shell(COUNT)]);
    let run = Detached::start(&world, "try");
    run.question();

    let refusal = world.stell(["approve", "--always", &run.session.id]).run().exits(2);
    assert_contains(refusal.stderr, "approve it once");
    run.answer(["approve"]);
    run.finish();

    assert_eq!(runs(&world), 1);
}

#[test]
fn a_yes_cannot_be_given_ahead_of_its_question() {
    let world = in_mode("ask");
    let gate = Gate::new();
    world.model.script("try", [shell(COUNT).held(&gate)]);
    let run = Detached::start(&world, "try");
    gate.wait_for(1);

    let early = world.stell(["approve", &run.session.id]).run().exits(1);
    gate.open();
    run.question();

    assert_contains(early.stderr, &run.session.id);
    assert_eq!(runs(&world), 0);
}

#[test]
fn of_two_answers_at_once_a_yes_for_always_leaves_its_rule_only_if_it_came_first() {
    let world = in_mode("ask");
    for round in 0..4 {
        let (prompt, command) = (format!("round {round}"), format!("mktemp round{round}.XXXXXX"));
        world.model.script(&prompt, [shell(&command)]);
        let run = Detached::start(&world, &prompt);
        run.question();

        let mut answers = [vec!["approve", "--always"], vec!["deny"]]
            .map(|answer| world.stell(answer).arg(&run.session.id).start())
            .map(|answer| answer.wait().code);
        run.finish();

        let saved = world.sh("cat ~/.stell/projects/*/approvals.toml || true");
        assert_eq!(saved.contains(&command), answers[0] == Some(0), "{answers:?}");
        answers.sort_unstable();
        assert_eq!(answers, [Some(0), Some(1)]);
    }
}
