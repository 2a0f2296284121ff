//! `--worktree` and `stell merge` in the kinds of project that need more than a plain checkout.

use super::*;

#[test]
fn with_no_repository_there_is_no_worktree_flag_but_a_subagents_work_is_listed_and_merged() {
    let world = World::new();
    world.sh("rm -rf .git");
    assert_contains(
        world.stell(["exec", "--worktree", "work"]).run().exits(2).stderr,
        "git repository",
    );
    assert!(listed(&world).is_empty());

    let child = Apart::failed_child(&world, "touch file");

    assert_eq!(listed(&world)[0]["branches"], json!([child.branch]));
    child.run("merge").success();
    assert_eq!(world.sh("ls -A"), "README.md\nfile\n");
}

#[test]
fn a_git_that_hangs_is_ended() {
    let world = World::new();
    assert!(listed(&world).is_empty());
    world.sh("mkdir ~/bin; printf '#!/bin/sh\\nexec sleep 6002\\n' >~/bin/git; chmod +x ~/bin/git");
    let path = format!("{}/bin:/usr/bin:/bin", world.home.display());

    let failure = world.stell(["worktrees"]).env("PATH", path).run().exits(1).stderr;

    assert_contains(failure, "`git for-each-ref` failed: it took over 30 seconds");
    assert!(world.processes().iter().all(|process| process.command != "sleep 6002"));
}

#[test]
fn a_branch_is_made_with_no_commit_yet_in_a_shallow_clone_and_from_a_linked_worktrees_subfolder() {
    for (script, start) in [
        ("git init -q ../new", "new"),
        ("git commit -q --allow-empty -m Two; git clone -q --depth 1 --no-local . ../new", "new"),
        ("git worktree add -q -b side ../new; mkdir ../new/inner", "new/inner"),
    ] {
        let mut world = World::new();
        world.sh(script);
        world.project = world.home.join(start);

        let work = Apart::top(&world, ["echo here >file"]);

        assert_eq!(work.sh("git show $B:./file"), "here\n");
        work.run("merge").success();
        assert_eq!(world.read("file"), "here\n");
    }
}

#[test]
fn a_submodule_is_checked_out_and_changes_in_it_are_named_and_merged() {
    let world = World::new();
    world.sh("git clone -q . ../library
              git -c protocol.file.allow=always submodule add -q ../library 'vendor/my library'
              git commit -qm 'Add the library'");
    let commands = ["cp vendor/*/README.md copy", "echo more >>'vendor/my library/README.md'"];

    let work = Apart::top(&world, commands);
    assert_eq!(work.sh("git diff --name-only main $B; git show $B:copy"), "copy\n# A project\n");
    assert_eq!(work.last_saved()["note"], "");

    work.prompt("second");
    assert_contains(work.last_saved()["note"].as_str().unwrap(), "repositories: vendor/my library");
    assert_contains(world.stell(["gc", "--keep-days", "0"]).run().success().stdout, "Kept");
    work.run("merge").success();
    assert_eq!(world.read("vendor/my library/README.md"), "# A project\nmore\n");
}

fn world_with_lfs() -> World {
    let world = World::new();
    world.sh("git lfs install; git lfs track '*.bin'; echo large >data.bin; git add .; git commit -qm Data");
    world
}

#[test]
fn lfs_files_have_their_content_and_the_worktree_stays_while_only_it_has_the_new() {
    let world = world_with_lfs();
    let work = Apart::top(&world, ["cp data.bin copy", "echo more >>data.bin"]);
    assert_eq!(work.sh("git diff --name-only main $B; git show $B:copy"), "copy\nlarge\n");
    assert_eq!(work.last_saved()["note"], "");

    work.prompt("second");

    let collect = || world.stell(["gc", "--keep-days", "0"]).run().success().stdout;
    assert_contains(collect(), "Git LFS pointers of data.bin");
    world.sh(format!("cp -r '{}.git/git/lfs/objects' .git/lfs", work.workspace()));
    assert_lacks(collect(), "Kept");
    assert_eq!(work.sh("git switch -q $B; cat data.bin"), "large\nmore\n");
}

#[test]
fn a_subagent_reads_and_changes_an_lfs_file() {
    let world = world_with_lfs();
    world.model.script("work", [task("child")]);
    world.model.script("child", [shell("cp data.bin copy; echo more >>data.bin")]);

    world.exec("work").success();

    assert_eq!(world.sh("cat copy data.bin"), "large\nlarge\nmore\n");
    assert!(listed(&world).is_empty());
}
