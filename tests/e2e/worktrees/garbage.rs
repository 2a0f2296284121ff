//! What `gc` does with worktrees, pins, and the checkpoints of unmerged work.

use super::*;

#[track_caller]
fn collect_everything(world: &World) -> String {
    world.stell(["gc", "--keep-days", "0"]).run().success().stdout
}

#[test]
fn an_old_worktree_goes_once_all_in_it_is_on_its_branch_and_can_still_be_merged() {
    let world = World::new();
    let work = Apart::top(&world, ["echo agents >file; git stash -qu; echo again >file"]);
    world.write(format!("{}/by-hand", work.workspace()), "mine\n");
    world.stell(["gc"]).run().success();
    assert!(world.exists(work.workspace()) && pins(&world) == 1);

    collect_everything(&world);

    assert!(!world.exists(work.workspace()) && pins(&world) == 0);
    work.session.only("worktree.removed");
    let kept = work.sh("git gc -q --prune=now; git show $B:by-hand $B-stash0^3:file");
    assert_eq!(kept, "mine\nagents\n");
    collect_everything(&world);
    work.run("merge").success();
    assert_eq!(world.sh("cat file by-hand"), "again\nmine\n");
}

#[test]
fn a_branch_that_the_user_has_deleted_does_not_come_back() {
    let world = World::new();
    let work = Apart::top(&world, ["touch unwanted"]);
    work.sh("git branch -qD $B");

    collect_everything(&world);

    assert_eq!(world.sh("git for-each-ref --format='%(refname)'"), "refs/heads/main\n");
    assert!(listed(&world).is_empty());
}

#[test]
fn the_checkpoints_of_a_worktree_session_belong_to_its_project() {
    let world = World::new();
    let work = Apart::top(&world, ["echo new >file"]);
    world.model.script("other", [shell("touch elsewhere")]);
    world.exec("other").success();

    world.stell(["gc"]).run().success();

    assert_contains(work.run("diff").success().stdout, "+new");
}

#[test]
fn an_unmerged_subagent_can_be_merged_and_only_stells_own_stale_pin_goes() {
    let world = World::new();
    let child = Apart::failed_child(&world, "echo half >>README.md");
    let top = world.session("work").id;
    world.sh(format!("for id in {top} foreign; do git update-ref refs/stell/base/$id HEAD; done"));

    collect_everything(&world);

    assert_eq!(
        world.sh("git for-each-ref --format='%(refname)' refs/stell"),
        "refs/stell/base/foreign\n"
    );
    child.run("merge").success();
    assert_eq!(world.read("README.md"), "# A project\nhalf\n");
}

#[test]
fn a_stale_pin_goes_although_the_newest_session_has_no_environment() {
    let world = World::new();
    world.model.script("work", [say("Done.")]);
    world.exec("work").success();
    let top = world.session("work").id;
    let fork = world.stell(["fork", &top]).run().success().stdout;
    world.sh(format!("rm ~/.stell/sessions/{}/environment.json", fork.trim()));
    world.sh(format!("git update-ref refs/stell/base/{top} HEAD"));

    assert_lacks(collect_everything(&world), "Kept");

    assert_eq!(pins(&world), 0);
}

#[test]
fn the_trash_is_emptied_of_a_subagents_worktree_and_of_what_an_earlier_supervisor_left() {
    let world = World::new();
    world.write(world.stell_home.join("trash/left/file"), "");
    let is_empty = || world.sh("ls ~/.stell/trash").is_empty();
    world.stell(["sessions"]).run().success();
    wait_until("what was left to go", is_empty);

    let child = Apart::failed_child(&world, "mkdir cache; touch cache/file; chmod 500 cache");

    assert!(!world.exists(child.workspace()));
    wait_until("the worktree to go", is_empty);
}

#[test]
fn an_idle_teammate_keeps_its_worktree_its_pin_and_its_checkpoints() {
    let world = World::new();
    let team = json!({ "teammates": [{ "name": "ada", "prompt": "child" }] });
    world.model.script(
        "work",
        [call("team_create", team), say("Begun."), say("Heard."), say("Heard."), say("Heard.")],
    );
    world.model.script("child", [shell("echo one >file"), say("Idle."), shell("echo two >>file")]);
    world.exec("work").success();
    let ada = Apart::of(&world, "child");

    assert_lacks(collect_everything(&world), "Kept");

    assert!(world.exists(ada.workspace()) && pins(&world) == 1);
    ada.prompt("go on");
    wait_until("the teammate's merge", || world.read("file") == "one\ntwo\n");
}

#[test]
fn a_pin_goes_without_locking_the_users_refs_and_also_if_it_was_packed() {
    let killed = "touch .git/packed-refs.lock .git/$(git for-each-ref --format='%(refname)' refs/stell).lock";
    for (meanwhile, locks) in [(killed, ".git/packed-refs.lock\n"), ("git pack-refs --all", "")] {
        let (world, gate) = (World::new(), Gate::new());
        world.model.script("work", [task("child")]);
        world.model.script("child", [write_file("file", "").held(&gate)]);
        let run = world.stell(["exec", "work"]).start();
        gate.wait_for(1);
        assert_eq!(pins(&world), 1);

        world.sh(meanwhile);
        gate.open();
        run.wait().success();

        assert_eq!((pins(&world), &*world.sh("find .git -name '*.lock'")), (0, locks));
    }
}
