//! `--worktree`: each turn ends in a commit on a branch that the user may work on too.

use nix::sys::signal::Signal;

use super::*;

in_every_sandbox!(a_turn_starts_at_head_and_ends_in_a_commit_of_the_users);

fn a_turn_starts_at_head_and_ends_in_a_commit_of_the_users(world: World) {
    world.sh("echo draft >draft; echo staged >>README.md; git add README.md");
    let before = world.sh("git status --short --branch; git rev-parse HEAD");

    let work = Apart::top(
        &world,
        ["seen=$(ls; cat README.md; git branch --show-current); echo \"$seen\" >seen"],
    );

    assert_eq!(work.sh("git show $B:seen"), format!("README.md\n# A project\n{}\n", work.branch));
    assert_eq!(
        work.sh("git log --format='%an|%cn|%B' main..$B"),
        "Scratch User|Scratch User|work\n\nDone.\n\n"
    );
    assert_eq!(work.last_saved(), json!({ "branches": [work.branch], "note": "" }));
    assert_eq!(world.sh("git status --short --branch; git rev-parse HEAD"), before);
}

#[test]
fn the_agents_own_commits_are_kept_and_none_is_empty() {
    let world = World::new();
    let work =
        Apart::top(&world, ["true", "touch a; git add a; git commit -qm Own", "true", "touch b"]);
    assert_eq!(world.sh("git branch --list 'stell/*'"), "");

    work.prompt("second");
    work.prompt("third");
    assert_eq!(work.last_saved()["branches"], json!([work.branch]));
    work.prompt("fourth");

    assert_eq!(work.subjects(), "Own\nfourth\n");
}

#[test]
fn diff_undo_and_redo_work_and_the_branch_follows() {
    let world = World::new();
    let work = Apart::top(&world, ["echo new >file"]);
    assert_contains(work.run("diff").success().stdout, "+new");

    work.run("undo").success();
    assert_eq!(work.sh("git ls-tree --name-only $B"), "README.md\n");

    work.run("redo").success();
    assert_eq!(work.sh("git show $B:file"), "new\n");
    assert!(!world.exists("file"));
}

#[test]
fn a_subagent_starts_from_the_worktree_and_its_work_reaches_the_branch() {
    let world = World::new();
    world.model.script("work", [shell("echo top >first"), task("child")]);
    world.model.script("child", [shell("cp first second")]);

    world.stell(["exec", "--worktree", "work"]).run().success();

    assert_eq!(Apart::of(&world, "work").sh("git show $B:second; ls"), "top\nREADME.md\n");
}

#[test]
fn the_next_turn_builds_on_the_users_commits_and_spares_a_branch_that_is_checked_out() {
    let world = World::new();
    let work = Apart::top(&world, ["touch first", "cp mine second", "touch third"]);
    work.sh("git switch -q $B; echo mine >mine; git add mine; git commit -qm Mine");

    work.prompt("second");

    assert_eq!(work.subjects(), "work\nMine\n");
    assert_eq!(work.sh("git status --short; git show $B-2:second"), "mine\n");
    assert_contains(work.last_saved()["note"].as_str().unwrap(), "is checked out");

    world.sh("git switch -q main");
    work.prompt("third");
    assert_eq!(work.subjects(), "work\nMine\nsecond\nthird\n");
}

#[test]
fn an_agent_that_rewrites_history_loses_no_commit_of_the_users() {
    let world = World::new();
    let work = Apart::top(&world, ["touch first", "git reset -q --hard HEAD~2; touch anew"]);
    work.sh("git switch -q $B; git commit -q --allow-empty -m Mine; git switch -q main");

    work.prompt("again");

    assert_eq!(work.subjects(), "work\nMine\n");
    assert_eq!(work.sh("git log --format=%s main..$B-2"), "again\n");
    assert_eq!(work.last_saved()["branches"], json!([format!("{}-2", work.branch)]));
}

#[test]
fn a_changed_protected_path_is_pointed_out_and_merged_only_by_force() {
    let world = World::new();
    let work = Apart::top(&world, ["d=.stell; mkdir $d; echo '# mine now' >$d/config.toml"]);

    let warnings = format!("{:?}", work.session.all("session.warning"));
    assert_contains(&warnings, "protected paths");
    assert_contains(&warnings, ".stell/config.toml");
    assert_contains(work.run("merge").exits(1).stderr, "protected paths: .stell/config.toml");
    assert!(!world.exists(".stell/config.toml"));

    work.run("merge --force").success();
    assert_eq!(world.read(".stell/config.toml"), "# mine now\n");
}

#[test]
fn a_turn_goes_on_after_a_crash_and_one_that_fails_is_committed_too() {
    let (world, gate) = (World::new(), Gate::new());
    world
        .model
        .script("work", [shell("touch before"), shell("touch after").held(&gate), error(400)]);
    world.stell(["exec", "--worktree", "--detach", "work"]).run().success();
    gate.wait_for(1);

    signal(world.supervisor().unwrap(), Signal::SIGKILL);
    gate.open();
    let work = Apart::of(&world, "work");
    work.run("attach").exits(1);

    assert_eq!(work.sh("git diff --name-only main $B"), "after\nbefore\n");
    assert_contains(work.sh("git log -1 $B"), "unfinished");
}

#[test]
fn plan_mode_gets_a_worktree_that_it_can_read() {
    let world = World::new();
    world.model.script("work", [call("read_file", json!({ "path": "README.md" }))]);

    world.stell(["exec", "--worktree", "--mode", "plan", "work"]).run().success();

    assert_contains(world.model.told("work", 0), "# A project");
}

#[test]
fn a_worktree_that_was_removed_by_hand_is_made_again_from_its_branch() {
    let world = World::new();
    let work = Apart::top(&world, ["echo one >first", "cp first second"]);
    world.sh("rm -rf ~/.stell/worktrees");

    work.prompt("second");

    assert_eq!(work.sh("git show $B:second"), "one\n");
}
