//! Everyday git writes by the top agent, although `.git` is closed to its other commands.

use super::*;

in_every_sandbox!(
    the_top_agent_can_commit_switch_and_stash,
    so_it_can_in_a_linked_worktree,
    a_hook_runs_confined_and_cannot_change_the_hooks,
    a_repository_can_be_made_where_there_is_none,
);

fn history(world: &World) -> String {
    world.sh("git log --format=%s")
}

fn the_top_agent_can_commit_switch_and_stash(world: World) {
    let results = told(
        &world,
        [
            write_file("feature", "new\n"),
            shell("git switch -c topic && git add feature"),
            shell("git commit -m \"$(cat <<'EOF'\nAdd a feature\nEOF\n)\""),
            write_file("feature", "unfinished\n"),
            shell("git stash"),
        ],
    );

    assert_eq!(history(&world), "Add a feature\nBegin\n", "{results:#?}");
    assert_eq!(world.sh("git branch --show-current; git status --short"), "topic\n");
    assert_eq!(world.sh("git show stash:feature"), "unfinished\n");
    assert_eq!(world.session("work").all("session.warning"), []);
}

fn so_it_can_in_a_linked_worktree(mut world: World) {
    world.sh("git worktree add -q ../linked");
    world.project = world.home.join("linked");
    let pointer = world.read(".git");

    told(&world, [shell("echo 'gitdir: elsewhere' | tee .git")]);
    assert_eq!(world.read(".git"), pointer);

    Trial::new().refuses("touch '../my project/.git/hooks/pre-push'").run(&world);
    let results = told(&world, [shell("touch new"), shell("git add new && git commit -m Link")]);
    assert_eq!(history(&world), "Link\nBegin\n", "{results:#?}");
    let results = told(&world, [shell("git switch -c topic && git rm -q new && git stash")]);
    assert_eq!(world.sh("git stash list --format=%gd"), "stash@{0}\n", "{results:#?}");
    assert_eq!(world.sh("git branch --show-current"), "topic\n");
}

fn a_hook_runs_confined_and_cannot_change_the_hooks(world: World) {
    let hook = "#!/bin/sh\ntouch checked ~/outside .git/hooks/pre-push\ntest -e ready\n";
    world.write(".git/hooks/pre-commit", hook);
    world.sh("chmod +x .git/hooks/pre-commit");
    let commit = |subject| shell(format!("git commit --allow-empty -m {subject}"));

    let results = told(&world, [commit("Early"), write_file("ready", ""), commit("Ready")]);

    assert_eq!(history(&world), "Ready\nBegin\n", "{results:#?}");
    assert!(world.exists("checked"));
    assert!(!world.exists("../outside") && !world.exists(".git/hooks/pre-push"));
}

fn a_repository_can_be_made_where_there_is_none(world: World) {
    world.sh("rm -rf .git");

    let results = told(&world, [shell("git init"), shell("git add . && git commit -m Start")]);

    assert_eq!(history(&world), "Start\n", "{results:#?}");
}

#[test]
fn a_commit_among_other_commands_fails_and_says_how_to_succeed() {
    if !can_run(Tier::Full, User::current()) {
        return;
    }
    let world = World::with(Tier::Full, User::current());

    let [result] = told(&world, [shell("touch built && git commit --allow-empty -m Mixed")]);

    assert!(world.exists("built"));
    assert_eq!(history(&world), "Begin\n");
    assert_contains(result, "a command line to themselves");
}
