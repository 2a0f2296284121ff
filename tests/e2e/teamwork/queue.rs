//! One merge at a time, each checked on the merged tree.

use super::*;

/// Runs two tasks that start together, of which `second` works once `first` is merged.
fn one_after_the_other(
    world: &World,
    first: Value,
    check: &str,
    second: impl IntoIterator<Item = Reply>,
) {
    let gate = Gate::new();
    let second = second.into_iter().map(|reply| reply.held(&gate));
    let run = start(world, [first, job(world, "second", json!({ "verify": check }), second)]);
    wait_for_end(world, "first");
    gate.open();
    run.wait().success();
}

#[test]
fn of_two_changes_that_pass_alone_and_fail_together_only_one_lands() {
    let world = World::new();
    let verify = json!({ "verify": "! { test -e ash && test -e elm; }" });
    let adds =
        |id| job(&world, id, verify.clone(), [write_file(id, ""), say("Done."), say("No idea.")]);

    let told = delegate(&world, [adds("ash"), adds("elm")]);

    let (landed, kept) = if world.exists("ash") { ("ash", "elm") } else { ("elm", "ash") };
    assert_ended(&world, landed, "merged pass");
    assert_ended(&world, kept, "rejected fail");
    assert_contains(heard(&world, &format!("<{kept}>")), "passed by itself");
    assert_contains(told, "Verdict: FAIL");
    assert!(!world.exists(kept));
    assert_eq!(on_branch(&world, kept, kept), "");
}

#[test]
fn a_merge_must_also_pass_the_checks_of_those_merged_since_it_started() {
    for (max_rechecks, end) in [(1, "rejected fail"), (0, "merged pass")] {
        let world = World::new();
        world.set("agents.max_rechecks", max_rechecks);
        let first = job(
            &world,
            "first",
            json!({ "verify": "test ! -e second" }),
            [write_file("first", "")],
        );

        one_after_the_other(
            &world,
            first,
            "true",
            [write_file("second", ""), say("Done."), say("No idea.")],
        );

        assert_ended(&world, "second", end);
    }
}

#[test]
fn a_failure_on_the_merged_tree_is_repaired_on_that_tree() {
    let world = World::new();
    world.write("old", "");
    let first = job(&world, "first", json!({}), [shell("mv old new")]);
    let second = [write_file("uses", "old"), say("Done."), shell("ls new >uses")];

    one_after_the_other(&world, first, "test -e $(cat uses)", second);

    assert_ended(&world, "second", "merged pass");
    assert_eq!(world.sh("git status --short; cat uses"), "?? new\n?? uses\nnew\n");
}

#[test]
fn modes_links_renames_deletions_and_binaries_of_both_sides_survive_the_new_base() {
    let world = World::new();
    world.sh("for s in a b; do seq 9 | sed s/^/$s/ >old-$s; touch run-$s gone-$s; done; git add .; git commit -qm Files");
    let work = |side: &str, other: &str| {
        shell(format!(
            r"chmod +x run-{side}; ln -s /nowhere link-{side}; rm gone-{side}; printf '{side}\0\377' >binary-{side}
              mv old-{side} new-{side}; echo edited >>old-{other}"
        ))
    };
    let first = job(&world, "first", json!({}), [work("a", "b")]);

    one_after_the_other(&world, first, "test -L link-b", [work("b", "a")]);

    assert_ended(&world, "second", "merged pass");
    session_of(&world, "second").only("rebase.started");
    world.sh(r#"for s in a b; do
                  test -x run-$s; test "$(readlink link-$s)" = /nowhere; test ! -e gone-$s; test ! -e old-$s
                  printf "$s\0\377" | cmp - binary-$s; grep -q ${s}9 new-$s; grep -q edited new-$s
                done"#);
}

/// The user runs a script while a task that has changed line 1 of `numbers` is being checked.
fn edit_during_the_merged_check(world: &World, script: &str) {
    let gate = Gate::new();
    world.sh("seq 9 >numbers");
    let verify = format!("test ! -e meanwhile || {}", until_go(world));
    let work = [shell("sed -i s/1/one/ numbers").held(&gate), say("Done."), say("I cannot.")];
    let run = start(world, [job(world, "ash", json!({ "verify": verify }), work)]);
    gate.wait_for(1);
    world.write("meanwhile", "");
    gate.open();
    wait_until("the second check", || session_of(world, "ash").all("verify.started").len() == 2);
    world.sh(script);
    go(world);
    run.wait().success();
}

#[test]
fn the_users_edit_during_a_check_survives_the_merge() {
    let world = World::new();

    edit_during_the_merged_check(&world, "sed -i s/9/nine/ numbers; rm meanwhile");

    assert_ended(&world, "ash", "merged pass");
    assert_eq!(world.read("numbers"), "one\n2\n3\n4\n5\n6\n7\n8\nnine\n");
    assert!(!world.exists("meanwhile"));
}

#[test]
fn the_users_edit_of_the_same_line_during_a_check_is_a_conflict() {
    let world = World::new();

    edit_during_the_merged_check(&world, "sed -i s/1/mine/ numbers");

    assert_ended(&world, "ash", "conflict unknown");
    assert!(world.read("numbers").starts_with("mine\n2\n"));
    assert!(on_branch(&world, "ash", "numbers").starts_with("one\n2\n"));
}

#[test]
fn a_check_that_later_work_has_outdated_is_not_held_against_another_task() {
    let (world, gate) = (World::new(), Gate::new());
    let sets = |id, value, after: &[&str]| {
        let fields = json!({ "verify": format!("grep -q {value} n"), "depends_on": after });
        job(&world, id, fields, [shell(format!("echo {value} >n"))])
    };
    let slow = [write_file("slow", "mine\n").held(&gate)];
    let slow = job(&world, "slow", json!({ "verify": "test -e slow" }), slow);
    let run = start(&world, [sets("one", 1, &[]), sets("two", 2, &["one"]), slow]);
    wait_for_end(&world, "two");
    gate.open();
    run.wait().success();

    assert_ended(&world, "slow", "merged pass");
    assert_eq!([world.read("n"), world.read("slow")], ["2\n", "mine\n"]);
}

#[test]
fn the_checks_of_a_subagents_own_tasks_go_up_with_their_work() {
    let world = World::new();
    let verify = json!({ "verify": "! { test -e ash && test -e elm; }" });
    let ash = job(&world, "ash", verify, [write_file("ash", "")]);
    let first = job(&world, "first", json!({}), [graph([ash])]);

    one_after_the_other(&world, first, "true", [write_file("elm", ""), say("Done."), say("No.")]);

    assert_ended(&world, "first", "merged unknown");
    assert_ended(&world, "second", "rejected fail");
}

#[test]
fn a_merge_that_cannot_be_written_whole_leaves_no_part() {
    let world = World::new();
    world.sh("mkdir -p lib/cache; echo cache >.gitignore; touch lib/draft lib/cache/ignored");
    let moves = [shell("mv lib src; ln -s src lib; touch a z")];

    delegate(&world, [job(&world, "mover", json!({}), moves)]);

    assert_ended(&world, "mover", "refused unknown");
    assert_eq!(world.sh("git status --short --untracked"), "?? .gitignore\n?? lib/draft\n");
}

#[test]
fn a_subagent_that_tidies_away_inherited_changes_is_asked_once() {
    for (answer, left) in [(shell("git stash pop"), "mine"), (shell("true"), "# A project")] {
        let world = World::new();
        world.write("README.md", "mine\n");
        let replies = [shell("git stash; touch new"), say("Done."), answer];

        let told = delegate(&world, [job(&world, "tidy", json!({}), replies)]);

        assert_contains(heard(&world, "<tidy>"), "They were in:\nREADME.md");
        assert_eq!(world.read("README.md").trim(), left);
        assert_eq!(told.contains("took back uncommitted changes"), left != "mine");
        assert!(world.exists("new"));
    }
}
