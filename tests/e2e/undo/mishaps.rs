//! Undo after what makes it hard to tell whose change is whose, or to find the old content.

use nix::sys::signal::Signal;

use super::*;

#[test]
fn a_file_comes_back_also_when_the_command_removed_gits_objects() {
    if !can_run(Tier::Landlock, User::current()) {
        return;
    }
    for pack in ["true", "git gc -q"] {
        let world = World::with(Tier::Landlock, User::current());
        world.sh(pack);
        let chat = Chat::after_command(&world, "rm -rf README.md .git/objects");

        chat.ok("undo");

        assert_eq!(world.read("README.md"), "# A project\n");
    }
}

#[test]
fn what_the_user_does_while_no_supervisor_runs_is_not_the_interrupted_commands_work() {
    for is_killed in [false, true] {
        let world = World::new();
        world.model.script("turn", [shell("touch agents; sleep 600")]);
        let chat = Chat { world: &world, session: world.detach("turn 1") };
        wait_until("the command", || world.exists("agents"));
        if is_killed {
            signal(world.supervisor().unwrap(), Signal::SIGKILL);
            // The time of a crash is known only to within two seconds.
            world.sh("sleep 2.1");
        } else {
            world.stell(["stop"]).run().success();
        }

        world.sh("echo mine | tee README.md >users");
        chat.ok("attach");
        chat.ok("undo");

        assert_eq!(world.sh("ls; cat README.md"), "README.md\nusers\nmine\n");
    }
}

#[test]
fn an_ignored_file_that_was_moved_into_view_is_not_removed() {
    let world = World::new();
    world.sh("echo .env >.gitignore; echo only-copy >.env; sleep 0.05");
    let chat = Chat::after_command(&world, "mv .env moved; mv README.md renamed; touch new");

    chat.ok("undo");

    assert_eq!(world.sh("ls"), "README.md\nmoved\n");
}

#[test]
fn what_a_file_tool_writes_is_covered_and_merged_even_if_git_ignores_it() {
    let world = World::new();
    world.sh("echo out >.gitignore; mkdir out; echo old >out/mine");
    world.model.script("report", [write_file("out/report", "new")]);
    let chat = Chat::begin(&world, [write_file("out/mine", "new"), task("report")]);
    assert_eq!(world.read("out/report"), "new");

    chat.ok("undo");

    assert_eq!(world.sh("ls out; cat out/mine"), "mine\nold\n");
}

#[test]
fn a_hard_link_is_still_one_after_an_undo() {
    let world = World::new();
    world.sh("echo other >.gitignore; ln README.md other");
    let chat = Chat::after_command(&world, "echo more >>README.md");

    chat.ok("undo");

    assert_eq!(world.sh("stat -c %h other; cat other"), "2\n# A project\n");
}
