//! Work that is not merged stays on a branch, and the parent is told where.

use super::{GIVES_UP, assert_outcomes, branches, delegate, delegate_while, git_state};
use crate::harness::*;

/// The child's file `partial` is on its branch and nowhere else, and the parent knows the branch.
#[track_caller]
fn assert_kept_on_a_branch(world: &World) {
    let child = world.session("child");
    let branch = format!("stell/{}", child.id);
    assert_eq!(branches(world), [branch.as_str()]);
    assert_eq!(world.sh(format!("git show {branch}:partial")), "half\n");
    assert_contains(world.model.told("parent", 0), branch);
    assert!(!world.exists("partial"));
    assert!(!world.exists(child.only("session.created").text("workspace")));
}

fn half_of_the_work() -> Reply {
    write_file("partial", "half\n")
}

/// The user and a child each rewrite the same line.
fn clash(world: &World) {
    delegate_while(world, "echo half >partial; echo theirs >README.md", "echo mine >README.md");
}

in_every_sandbox!(a_conflict_stays_on_a_branch_and_leaves_no_marker);

fn a_conflict_stays_on_a_branch_and_leaves_no_marker(world: World) {
    let head = world.sh("git rev-parse HEAD");

    clash(&world);

    assert_outcomes(&world, ["conflict"]);
    assert_kept_on_a_branch(&world);
    assert_contains(world.model.told("parent", 0), "conflict");
    assert_contains(world.model.told("parent", 0), "README.md");
    assert_eq!(world.read("README.md"), "mine\n");
    assert_eq!(world.sh("git status --short"), " M README.md\n");
    assert_eq!(world.sh(format!("git merge-base HEAD {}", branches(&world)[0])), head);
}

#[test]
fn a_conflict_is_kept_in_other_kinds_of_repository_too() {
    for conversion in [
        "rm -rf .git; git init -q",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm Begin",
        "git commit -q --allow-empty -m Second; git clone -q --depth 1 --no-local . ../shallow
         rm -rf .git; mv ../shallow/.git .",
    ] {
        let world = World::new();
        world.sh(conversion);

        clash(&world);

        assert_kept_on_a_branch(&world);
    }
}

#[test]
fn changes_that_cannot_be_combined_are_conflicts() {
    for (childs, users) in [
        ("rm README.md", "echo more >>README.md"),
        ("echo more >>README.md", "rm README.md"),
        (r"printf 'a\0' >new", r"printf 'b\0' >new"),
        ("mkdir new; touch new/file", "echo file >new"),
        ("mkdir new; touch new/file", "mkdir ../outside; ln -s ../outside new"),
    ] {
        let world = World::new();
        let listing = "find . ../outside -name .git -prune -o ! -type d -ls 2>/dev/null || true";

        let childs = format!("echo half >partial; {childs}");
        delegate_while(&world, &childs, &format!("{users}; ({listing}) >../before"));

        assert_outcomes(&world, ["conflict"]);
        assert_kept_on_a_branch(&world);
        assert_eq!(world.sh(listing), world.read("../before"));
    }
}

#[test]
fn unmerged_work_outside_a_sparse_checkout_is_kept_too() {
    let world = World::new();
    world.sh("git sparse-checkout set near");

    let work = "echo half >partial; mkdir far; echo far >far/file; echo theirs >README.md";
    delegate_while(&world, work, "echo mine >README.md");

    assert_kept_on_a_branch(&world);
    assert_eq!(world.sh(format!("git show {}:far/file", branches(&world)[0])), "far\n");
}

#[test]
fn unmerged_work_that_no_branch_can_hold_stays_in_its_worktree() {
    let world = World::new();

    let work = "git clone -q . nested; echo half >nested/partial; echo theirs >README.md";
    delegate_while(&world, work, "echo mine >README.md");

    let ended = world.session("parent").only("task.ended");
    let worktree = ended.text("worktree");
    assert_contains(world.model.told("parent", 0), worktree);
    assert_eq!(world.read(format!("{worktree}/nested/partial")), "half\n");
}

#[test]
fn without_a_repository_a_conflict_is_kept_in_one_that_the_parent_is_told_of() {
    let world = World::new();
    world.sh("rm -rf .git");

    clash(&world);

    let spare = world.sh("find ~/.stell/projects -name unmerged.git");
    let (spare, child) = (spare.trim(), world.session("child").id);
    assert_contains(world.model.told("parent", 0), spare);
    assert_eq!(world.sh(format!("git -C {spare} show stell/{child}:README.md")), "theirs\n");
    assert_eq!(world.sh("ls -A; cat README.md"), "README.md\nmine\n");
}

#[test]
fn of_two_children_that_clash_one_is_merged_and_the_other_kept() {
    let world = World::new();
    world.model.script("parent", [tasks(["red", "blue"])]);
    for colour in ["red", "blue"] {
        world.model.script(
            colour,
            [shell(format!("echo {colour} >README.md")), say("Done."), say(GIVES_UP)],
        );
    }

    world.exec("parent").success();

    assert_outcomes(&world, ["merged", "conflict"]);
    let kept = &branches(&world)[0];
    assert_eq!(world.sh(format!("git show {kept}:README.md | sort - README.md")), "blue\nred\n");
}

#[test]
fn a_child_whose_model_fails_gives_the_cause_and_its_partial_work() {
    let world = World::new();
    world.model.script("parent", [task("child")]);
    world.model.script("child", [half_of_the_work(), error(400)]);

    world.exec("parent").success();

    assert_outcomes(&world, ["failed"]);
    assert_contains(world.model.told("parent", 0), "a scripted failure");
    assert_kept_on_a_branch(&world);
}

#[test]
fn a_child_that_fails_before_any_work_is_no_empty_success() {
    let world = World::new();
    world.model.script("parent", [tasks(["child", "sibling"])]);
    world.model.script("child", [error(400)]);
    world.model.script("sibling", [write_file("whole", "")]);

    world.exec("parent").success();

    assert_outcomes(&world, ["failed", "merged"]);
    assert_contains(world.model.told("parent", 0), "a scripted failure");
    assert_contains(world.model.told("parent", 0), world.session("child").id);
    assert!(world.exists("whole") && branches(&world).is_empty());
}

#[test]
fn a_child_that_runs_out_of_steps_gives_its_partial_work() {
    let world = World::new();
    world.model.script("parent", [task("child")]);
    world.model.script("child", [half_of_the_work(), shell("true"), say("Never reached.")]);

    world.stell(["exec", "--max-steps", "3", "parent"]).run().exits(3);

    world.stell(["resume", &world.session("parent").id]).run().success();
    assert_outcomes(&world, ["failed"]);
    assert_contains(world.model.told("parent", 0), "steps");
    assert_kept_on_a_branch(&world);
}

#[test]
fn a_child_can_be_cancelled_alone_and_its_parent_goes_on() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("parent", [task("child")]);
    world.model.script("child", [half_of_the_work(), say("Never sent.").held(&gate)]);
    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(1);

    world.stell(["cancel", &world.session("child").id]).run().success();

    run.wait().success();
    assert_outcomes(&world, ["cancelled"]);
    assert_contains(world.model.told("parent", 0), "cancelled");
    assert_kept_on_a_branch(&world);
}

#[test]
fn cancelling_the_parent_keeps_what_a_running_command_of_its_child_had_written() {
    let world = World::new();
    world.model.script("parent", [task("child")]);
    world.model.script("child", [shell("echo half >partial; sleep 600")]);
    let session = world.detach("parent");
    wait_until("the command", || world.processes().iter().any(|it| it.command == "sleep 600"));

    world.stell(["cancel", &session.id]).run().success();

    world.stell(["exec", "--session", &session.id, "what happened?"]).run().success();
    assert_outcomes(&world, ["cancelled"]);
    assert_kept_on_a_branch(&world);
}

#[test]
fn a_childs_stash_and_side_branch_are_kept_while_the_rest_is_merged() {
    let world = World::new();

    delegate(
        &world,
        "git switch -qc idea; echo side >README.md; git commit -qam Idea; git switch -q -
         echo stashed >README.md; git stash -q; touch merged",
    );

    assert_outcomes(&world, ["merged"]);
    assert_eq!(world.sh("git status --short; git stash list"), "?? merged\n");
    let kept = branches(&world);
    let readmes = kept.iter().map(|branch| world.sh(format!("git show {branch}:README.md")));
    assert_eq!(Vec::from_iter(readmes), ["side\n", "stashed\n"]);
    for branch in kept {
        assert_contains(world.model.told("parent", 0), branch);
    }
}

/// A program makes the change, so that no reading of the command line can foresee it.
#[test]
fn a_change_to_a_protected_path_is_not_merged() {
    let world = World::new();
    world.set("sandbox.protect", ["deploy/**"]);
    world.write("work.sh", "echo half >partial; mkdir deploy; echo changed >deploy/plan");

    delegate(&world, "sh work.sh");

    assert_outcomes(&world, ["refused"]);
    assert_contains(world.model.told("parent", 0), "deploy/plan");
    assert!(!world.exists("deploy"));
    assert_kept_on_a_branch(&world);
}

#[test]
fn a_change_beside_a_protected_path_is_merged() {
    let world = World::new();
    world.set("sandbox.protect", ["deploy/**"]);
    world.write("deploy/plan", "untouched\n");
    let before = git_state(&world);

    delegate(&world, "cp deploy/plan deployment");

    assert_eq!(world.read("deployment"), "untouched\n");
    assert_eq!(git_state(&world), before);
}
