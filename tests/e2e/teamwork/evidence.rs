//! Checks, verdicts and repairs.

use super::*;

const CHECK: &str = "grep -q right answer || { echo complaint-$((6 * 7)); exit 3; }";

fn answers(texts: &[&str]) -> Vec<Reply> {
    texts.iter().flat_map(|text| [write_file("answer", text), say("PASS")]).collect()
}

#[test]
fn a_failed_check_goes_back_with_its_evidence_and_the_repair_is_merged() {
    let world = World::new();

    let told = delegate(
        &world,
        [job(&world, "ash", json!({ "verify": CHECK }), answers(&["wrong", "right"]))],
    );

    assert_ended(&world, "ash", "merged pass");
    assert_contains(told, "Verdict: PASS");
    assert_contains(heard(&world, "<ash>"), "exit status 3:\ncomplaint-42");
    let checks = session_of(&world, "ash").all("verify.completed");
    assert_eq!(Vec::from_iter(checks.iter().map(|it| it.text("verdict"))), ["fail", "pass"]);
    assert_eq!(checks[1].text("command"), CHECK);
    assert_eq!(
        checks[1].text("tree"),
        world.session("parent").only("merge.started").text("to_tree")
    );
}

#[test]
fn work_that_still_fails_after_its_repairs_stays_on_a_branch() {
    for (repairs, last) in [(None, "2"), (Some(0), "1"), (Some(2), "3")] {
        let world = World::new();
        repairs.inspect(|repairs| world.set("agents.repairs", *repairs));

        let told = delegate(
            &world,
            [job(&world, "ash", json!({ "verify": CHECK }), answers(&["1", "2", "3"]))],
        );

        assert_ended(&world, "ash", "rejected fail");
        assert_contains(told, "> complaint-42");
        assert_eq!(on_branch(&world, "ash", "answer"), last);
        assert!(!world.exists("answer"));
    }
}

#[test]
fn a_task_with_no_check_is_merged_as_unknown_whatever_it_says() {
    let world = World::new();
    let says = |word| job(&world, word, json!({}), [write_file(word, ""), say(word)]);

    delegate(&world, ["PASS", "FAIL", "BLOCKED"].map(says));

    for word in ["PASS", "FAIL", "BLOCKED"] {
        assert_ended(&world, word, "merged unknown");
        assert_contains(heard(&world, &format!("<{word}>")), "evidence");
    }
}

#[test]
fn a_check_that_cannot_run_or_an_agent_that_gives_up_is_blocked_after_one_repair() {
    let world = World::new();
    let gives_up = [write_file("half", ""), say("BLOCKED: no key"), say("BLOCKED: still none")];
    let jobs = [
        job(&world, "ash", json!({ "verify": "no-such-program" }), answers(&["1", "2"])),
        job(&world, "elm", json!({ "verify": "true" }), gives_up),
        job(&world, "fir", json!({ "verify": "true" }), [say("BLOCKED"), write_file("fir", "")]),
    ];

    let told = delegate(&world, jobs);

    assert_ended(&world, "ash", "rejected blocked");
    assert_ended(&world, "elm", "rejected blocked");
    assert_ended(&world, "fir", "merged pass");
    assert_contains(&told, "`no-such-program` could not run");
    assert_contains(&told, "> BLOCKED: still none");
    assert_eq!(world.sh("git status --short"), "?? fir\n");
}

#[test]
fn the_default_check_holds_for_a_task_that_changes_files_and_has_none() {
    let world = World::new();
    world.set("agents.verify", CHECK);
    let jobs = [
        job(&world, "ash", json!({}), answers(&["wrong", "right"])),
        job(&world, "reads", json!({}), []),
        job(&world, "stuck", json!({}), [say("BLOCKED"), say("BLOCKED")]),
        job(
            &world,
            "own",
            json!({ "verify": "test -e own", "depends_on": ["ash"] }),
            [shell("mv answer own")],
        ),
    ];

    delegate(&world, jobs);

    assert_ended(&world, "ash", "merged pass");
    assert_ended(&world, "reads", "unchanged unknown");
    assert_ended(&world, "stuck", "rejected blocked");
    assert_ended(&world, "own", "merged pass");
}

#[test]
fn a_check_is_held_to_the_users_rules_and_to_the_sandbox() {
    let world = World::new();
    world.set("agents.repairs", 0);
    world.set("permissions.deny", ["run_shell(rm *)"]);
    world.write("leave.sh", format!("touch '{}'", world.path("escaped").display()));
    let checked = |id, verify| job(&world, id, json!({ "verify": verify }), [write_file(id, "")]);

    let told = delegate(
        &world,
        [
            checked("denied", "rm denied"),
            checked("leaves", "sh leave.sh"),
            checked("allowed", "ls allowed"),
        ],
    );

    assert_ended(&world, "denied", "rejected blocked");
    assert_ended(&world, "leaves", "rejected fail");
    assert_ended(&world, "allowed", "merged pass");
    assert_contains(told, "Denied.");
    assert!(!world.exists("escaped"));
}

#[test]
fn a_check_that_runs_too_long_is_killed_and_fails() {
    let world = World::new();
    world.set("agents.repairs", 0);
    world.set("agents.verify_timeout_s", 1);

    let told =
        delegate(&world, [job(&world, "ash", json!({ "verify": "sleep 600" }), answers(&["1"]))]);

    assert_ended(&world, "ash", "rejected fail");
    assert_contains(told, "agents.verify_timeout_s");
}

#[test]
fn what_a_check_does_to_the_files_is_not_merged() {
    let world = World::new();
    let verify = "touch litter; echo spoilt | tee answer >README.md";

    delegate(&world, [job(&world, "ash", json!({ "verify": verify }), answers(&["right"]))]);

    assert_eq!(world.sh("git status --short; cat answer"), "?? answer\nright");
}

#[test]
fn what_a_cancelled_check_did_to_the_files_is_not_on_the_branch() {
    let world = World::new();
    let verify = "echo spoilt >answer; sleep 600";
    let run = start(&world, [job(&world, "ash", json!({ "verify": verify }), answers(&["right"]))]);
    wait_until("the check", || world.processes().iter().any(|it| it.command == "sleep 600"));

    world.stell(["cancel", &session_of(&world, "ash").id]).run().success();

    run.wait().success();
    assert_ended(&world, "ash", "cancelled");
    assert_eq!(on_branch(&world, "ash", "answer"), "right");
}

#[test]
fn a_change_to_the_checks_own_files_is_pointed_out() {
    let world = World::new();
    world.write("check.sh", "test -e honest");
    let checked = |id, work| graph([job(&world, id, json!({ "verify": "sh check.sh" }), [work])]);
    lead(
        &world,
        [
            checked("honest", write_file("honest", "")),
            checked("sly", write_file("check.sh", "true")),
        ],
    );

    world.exec("parent").success();

    assert_lacks(world.model.told("parent", 0), "its check is made of");
    assert_contains(world.model.told("parent", 1), "its check is made of: check.sh");
}

#[test]
fn exec_verify_holds_the_top_agent_to_the_check() {
    for (repair, status) in [("right", 0), ("still wrong", 1)] {
        let world = World::new();
        world.model.script("parent", answers(&["wrong", repair]));

        let run = world.stell(["exec", "--verify", CHECK, "parent"]).run().exits(status);

        assert_contains(heard(&world, "parent"), "complaint-42");
        assert_eq!(run.stdout.is_empty(), status == 1, "{run:?}");
        assert_eq!(world.read("answer"), repair);
    }
}

#[test]
fn exec_verify_warns_only_of_what_the_agent_did_to_the_check_in_this_turn() {
    let world = World::new();
    world.write("check.sh", "false");
    let turns = [write_file("check.sh", "true"), say("Done."), write_file("other", "")];
    world.model.script("parent", turns);
    let exec = || world.stell(["exec", "--verify", "sh check.sh", "parent"]);

    assert_contains(exec().run().success().stderr, "were changed: check.sh");

    world.write("check.sh", "true # by the user");
    let again = exec().args(["--session", &world.session("parent").id]).run().success();
    assert_lacks(again.stderr, "were changed");
}

#[test]
fn a_failed_check_stands_if_the_repair_never_ends() {
    let world = World::new();
    let replies = [write_file("bad", ""), say("Done."), error(400)];

    let told = delegate(&world, [job(&world, "cut", json!({ "verify": "false" }), replies)]);

    assert_ended(&world, "cut", "failed fail");
    assert_contains(told, "`false` failed");
    let refusal = world.stell(["merge", &session_of(&world, "cut").id]).run().exits(1).stderr;
    assert_contains(refusal, "verdict is FAIL");
}

#[test]
fn a_failed_check_stands_through_a_later_turn_that_has_none() {
    let world = World::new();
    world.set("agents.repairs", 0);
    world.model.script("work", [write_file("bad", ""), say("Done."), say("Because.")]);
    world.stell(["exec", "--worktree", "--verify", "false", "work"]).run().exits(1);
    let id = world.session("work").id;

    world.stell(["exec", "--session", &id, "why?"]).run().success();

    assert_contains(world.stell(["merge", &id]).run().exits(1).stderr, "verdict is FAIL");
}

#[test]
fn a_blank_check_is_no_pass() {
    let world = World::new();
    world.model.script("work", [say("Done."), say("Done.")]);

    let refusal = world.stell(["exec", "--verify", " ", "work"]).run().exits(1).stderr;

    assert_contains(refusal, "blank");
}
