//! `stell merge` and `stell worktrees`.

use super::*;

#[test]
fn a_merge_is_three_way_spares_git_and_can_be_repeated_and_undone() {
    let world = World::new();
    world.sh("seq 9 >numbers; git add .; git commit -qm Numbers");
    let child =
        Apart::failed_child(&world, "sed -i s/9/nine/ numbers; rm README.md; ln -s numbers link");
    world.sh("sed -i s/1/one/ numbers");
    const FILES: &str = "ls; sed -n '1p;$p' numbers";
    const GIT: &str = "git rev-parse HEAD; git ls-files --stage";
    let (files, git) = (world.sh(FILES), world.sh(GIT));
    let row = json!({
        "session": child.session.id, "title": "child", "state": "failed", "outcome": "failed",
        "verdict": "unspecified", "branches": [child.branch], "path": "",
    });
    assert_eq!(listed(&world), std::slice::from_ref(&row));
    assert_contains(world.stell(["worktrees"]).run().success().stdout, &child.branch);

    let planned = child.run("merge --dry-run").success().stdout;
    assert_eq!(planned, "The merge would change 3 files:\n  README.md\n  link\n  numbers\n");
    assert_eq!((world.sh(FILES), world.sessions().len()), (files.clone(), 2));

    let merged = child.run("merge").success();
    assert_eq!(world.sh(FILES), "link\nnumbers\none\nnine\n");
    assert_eq!((world.sh(GIT), listed(&world)), (git, vec![]));

    world.sh("sed -i s/nine/NINE/ numbers");
    assert_eq!(child.run("merge").success().stdout, "There is nothing to merge.\n");
    world.sh("sed -i s/NINE/nine/ numbers");

    undo(&world, &merged);
    assert_eq!((world.sh(FILES), listed(&world)), (files, vec![row]));
    child.run("merge").success();
    assert!(world.exists("link"));
}

#[test]
fn a_conflict_names_the_paths_and_the_branch_and_changes_nothing() {
    let world = World::new();
    let child = Apart::failed_child(&world, "echo theirs >README.md; touch harmless");
    world.write("README.md", "mine\n");

    let refusal = child.run("merge --force").exits(1).stderr;

    assert_contains(&refusal, "conflict in README.md");
    assert_contains(&refusal, &child.branch);
    assert_eq!(world.sh("ls; cat README.md"), "README.md\nmine\n");
    assert_eq!(world.sessions().len(), 2);
}

#[test]
fn work_that_failed_its_check_is_merged_only_by_force() {
    let world = World::new();
    world.set("agents.repairs", 0);
    world.model.script("work", [call("task", json!({ "prompt": "child", "verify": "ls absent" }))]);
    world.model.script("child", [shell("touch broken")]);
    world.stell(["exec", "--mode", "auto", "work"]).run().success();
    let child = Apart::of(&world, "child");
    assert_eq!(listed(&world)[0]["verdict"], "fail");

    let refusal = child.run("merge").exits(1).stderr;
    assert_contains(&refusal, "verdict is FAIL");
    assert_contains(&refusal, "ls absent");
    assert!(!world.exists("broken"));

    assert_contains(child.run("merge --force").success().stderr, "verdict is FAIL");
    assert!(world.exists("broken"));
}

#[test]
fn a_merge_that_cannot_be_written_whole_is_taken_back() {
    let world = World::new();
    let child = Apart::failed_child(&world, "touch a; mkdir out; touch out/z");
    world.sh("echo out >.gitignore; mkdir elsewhere; ln -s elsewhere out");

    assert_contains(child.run("merge").exits(1).stderr, "nothing was merged");

    assert_eq!(world.sh("ls . elsewhere"), ".:\nREADME.md\nelsewhere\nout\n\nelsewhere:\n");
    assert_eq!(listed(&world).len(), 1);
}

#[test]
fn a_merged_worktree_goes_and_a_later_turn_starts_from_its_branch() {
    let world = World::new();
    let work = Apart::top(&world, ["echo one >file", "sed -i s/one/two/ file"]);
    world.write(format!("{}/by-hand", work.workspace()), "mine\n");
    assert_eq!((pins(&world), &listed(&world)[0]["path"]), (1, &json!(work.workspace())));

    work.run("merge").success();

    assert_eq!(work.sh("cat file by-hand; git show $B:by-hand"), "one\nmine\nmine\n");
    work.session.only("worktree.removed");
    assert!(!world.exists(work.workspace()));
    assert_eq!((pins(&world), listed(&world)), (0, vec![]));

    work.prompt("second");
    work.run("merge").success();
    assert_eq!(work.sh("cat file by-hand; git show $B:file"), "two\nmine\ntwo\n");
}

#[test]
fn a_session_that_is_at_work_or_has_no_worktree_is_refused() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [task("child")]);
    world.model.script("child", [shell("touch half"), say("Done.").held(&gate)]);
    let run = world.stell(["exec", "work"]).start();
    gate.wait_for(1);
    let child = Apart::of(&world, "child");

    assert_contains(child.run("merge").exits(1).stderr, "in the middle of a turn");
    assert_eq!(listed(&world)[0]["state"], "running");

    gate.open();
    run.wait().success();
    assert_contains(Apart::of(&world, "work").run("merge").exits(2).stderr, "your own files");
    assert_eq!(child.run("merge").success().stdout, "There is nothing to merge.\n");
}

#[test]
fn a_merge_is_finished_after_a_crash() {
    let world = World::new();
    let child = Apart::failed_child(&world, "touch a b");
    world.stell(["stop"]).run().success();
    // After `session.created`, the first checkpoint and `merge.started`.
    let doomed = world.stell(["serve"]).env("STELL_CRASH_AFTER_EVENT", "3").start();
    wait_until("the supervisor to listen", || doomed.stderr().contains("listening"));

    child.run("merge").exits(1);
    doomed.wait().exits(137);
    assert!(!world.exists("a"));

    wait_until("the end of the merge", || listed(&world).is_empty());
    assert_eq!(world.sh("ls"), "README.md\na\nb\n");
}
