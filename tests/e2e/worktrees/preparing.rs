//! `.worktreeinclude` and the set-up command.

use super::*;

in_every_sandbox!(ignored_files_that_are_named_are_copied_and_do_not_come_back);

#[track_caller]
fn delegate(world: &World, command: &str) {
    world.model.script("work", [task("child")]);
    world.model.script("child", [shell(command)]);
    world.exec("work").success();
}

fn ignored_files_that_are_named_are_copied_and_do_not_come_back(world: World) {
    world.set("sandbox.hide", ["local/secret"]);
    world.write(".gitignore", "*.conf\nlocal/\nbuild/\n");
    world.write(".worktreeinclude", "\u{feff}*.conf\r\n# A comment\r\n!other.conf\r\nlocal/");
    world.sh("mkdir local build; echo mine | tee 'a [1].conf' other.conf local/secret local/tool build/out
              chmod 700 local/tool; ln -s secret local/link");

    delegate(
        &world,
        "find . -mindepth 1 ! -name '.*' ! -name README.md ! -name seen ! -type d -printf '%P %y\\n' | sort >seen
         stat -c %a local/tool >>seen; rm .gitignore; echo theirs | tee 'a [1].conf' >local/tool",
    );

    assert_eq!(world.read("seen"), "a [1].conf f\nlocal/link l\nlocal/tool f\n700\n");
    assert_eq!(world.sh("cat 'a [1].conf' local/tool"), "mine\nmine\n");
}

#[test]
fn what_a_file_tool_writes_to_a_copied_file_is_merged() {
    let world = World::new();
    world.sh("echo app.conf | tee .gitignore >.worktreeinclude; echo old >app.conf");
    world.model.script("work", [task("child")]);
    let read = call("read_file", json!({ "path": "app.conf" }));
    world.model.script("child", [read, write_file("app.conf", "new\n")]);

    world.exec("work").success();

    assert_eq!(world.read("app.conf"), "new\n");
}

#[test]
fn too_much_to_copy_is_refused_with_the_limit() {
    let world = World::new();
    world.sh("echo huge | tee .gitignore >.worktreeinclude; truncate -s 2G huge");
    world.model.script("work", [say("Done.")]);

    let refusal = world.stell(["exec", "--worktree", "work"]).run().exits(1).stderr;

    assert_contains(refusal, ".worktreeinclude names 1 file(s) of 2048 MiB");
}

#[test]
fn what_the_set_up_makes_is_there_for_a_subagent_and_is_not_merged() {
    let world = World::new();
    world.set("worktrees.setup", "echo made >generated; echo noise >>README.md");

    delegate(&world, "cp generated copy");

    assert_eq!(world.sh("git status --short; cat copy"), "?? copy\nmade\n");
}

#[test]
fn neither_copied_files_nor_those_of_the_set_up_are_committed_shown_or_undone() {
    let world = World::new();
    world.set("worktrees.setup", "echo made >generated; echo noise >>README.md");
    world.sh("echo app.conf | tee .gitignore >.worktreeinclude; echo mine >app.conf");

    let work = Apart::top(&world, ["cat generated app.conf >copy"]);

    assert_eq!(work.sh("git diff --name-only main $B; git show $B:copy"), "copy\nmade\nmine\n");
    assert_lacks(work.run("diff").success().stdout, "generated");
    work.run("undo").success();
    assert_eq!(world.sh(format!("ls '{}'", work.workspace())), "README.md\napp.conf\ngenerated\n");
}

#[test]
fn a_set_up_that_fails_is_reported_with_its_output_and_can_be_tried_again() {
    let world = World::new();
    world.set("worktrees.setup", "echo no-$((6 * 7)) >&2; false");
    world.model.script("lead", [task("child")]);
    world.model.script("work", [shell("touch file")]);

    world.exec("lead").success();
    let refusal = world.stell(["exec", "--worktree", "work"]).run().exits(1).stderr;

    for report in [world.model.told("lead", 0), refusal] {
        assert_contains(&report, "worktrees.setup");
        assert_contains(&report, "no-42");
    }
    world.set("worktrees.setup", "true");
    let work = Apart::of(&world, "work");
    work.prompt("again");
    assert_eq!(work.sh("git diff --name-only main $B"), "file\n");
}
