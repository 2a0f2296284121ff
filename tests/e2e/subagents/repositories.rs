//! Subagents work, commit and are merged in every kind of project that users have.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use super::{assert_outcomes, delegate, git_state};
use crate::harness::*;

in_every_sandbox!(
    a_child_starts_from_a_feature_branch_with_its_uncommitted_work,
    a_linked_worktree,
    a_project_under_tmp,
);

/// A child finds the parent's files, changes them and commits, and all of that arrives.
#[track_caller]
fn assert_round_trip(world: &World) {
    world.write("draft.txt", "uncommitted\n");
    let before = git_state(world);

    let told = delegate(
        world,
        "cat README.md draft.txt >copy.txt && echo more >>README.md && \
         git add -A && git commit -qm Work && echo committed-$((6 * 7))",
    );

    assert_contains(told, "committed-42");
    assert_outcomes(world, ["merged"]);
    assert_eq!(world.read("copy.txt"), "# A project\nuncommitted\n");
    assert_eq!(world.read("README.md"), "# A project\nmore\n");
    assert_eq!(git_state(world), before);
    assert!(!world.exists(world.session("child").only("session.created").text("workspace")));
}

/// A world whose repository is made anew with these flags, if this git knows them.
fn reinitialised(flags: &str) -> Option<World> {
    let world = World::new();
    let init = world.command("sh").args(["-c", &format!("rm -r .git && git init {flags}")]).run();
    if init.code != Some(0) {
        cannot_run(&format!("this git does not know {flags}"));
        return None;
    }
    world.sh("git add . && git commit -qm Begin");
    Some(world)
}

fn a_child_starts_from_a_feature_branch_with_its_uncommitted_work(world: World) {
    world.sh("git switch -qc feature; echo committed >kept; echo doomed >gone; echo old >edited
              git add .; git commit -qm 'On the feature'
              echo staged >staged; git add staged; echo edited >edited; rm gone; echo new >new");
    let before = git_state(&world);

    delegate(
        &world,
        "seen=$(git log -1 --format=%s; cat kept staged edited new; ls); echo \"$seen\" >seen",
    );

    let (contents, names) = ("committed\nstaged\nedited\nnew\n", "edited\nkept\nnew\n");
    assert_eq!(world.read("seen"), format!("On the feature\n{contents}README.md\n{names}staged\n"));
    assert_eq!(git_state(&world), before);
    assert!(!world.exists("gone"));
}

fn a_linked_worktree(mut world: World) {
    world.sh("git worktree add -q -b side ../side");
    world.project = world.home.join("side");

    assert_round_trip(&world);

    assert_eq!(world.sh("cd '../my project'; git status --short"), "");
}

fn a_project_under_tmp(mut world: World) {
    let temp = TempDir::new_in("/tmp").unwrap();
    fs::set_permissions(&temp, Permissions::from_mode(0o777)).unwrap();
    world.sh(format!("cp -a . {}/project", temp.path().display()));
    world.project = temp.path().join("project");

    assert_round_trip(&world);
}

#[test]
fn no_repository() {
    let world = World::new();
    world.sh("rm -rf .git");

    assert_round_trip(&world);

    assert!(!world.exists(".git"));
}

#[test]
fn no_commit_yet() {
    let world = World::new();
    world.sh("rm -rf .git; git init -q");

    assert_round_trip(&world);
}

#[test]
fn a_detached_head() {
    let world = World::new();
    world.sh("git switch -q --detach; git commit -q --allow-empty -m 'On no branch'");

    assert_round_trip(&world);
}

#[test]
fn a_shallow_clone() {
    let mut world = World::new();
    world.sh(
        "git commit -q --allow-empty -m Second; git clone -q --depth 1 --no-local . ../shallow",
    );
    world.project = world.home.join("shallow");

    assert_round_trip(&world);
}

#[test]
fn a_partial_clone() {
    let mut world = World::new();
    world.sh("seq 9 >old; git add old; git commit -qm Add; git rm -q old; git commit -qm Remove
              git config uploadpack.allowFilter true
              git clone -q --filter=blob:none --no-local . ../partial");
    world.project = world.home.join("partial");

    assert_round_trip(&world);
}

#[test]
fn a_project_that_is_itself_a_submodule() {
    let mut world = World::new();
    world.sh("git init -q ../outer; cd ../outer
              git -c protocol.file.allow=always submodule add -q '../my project' inner");
    world.project = world.home.join("outer/inner");

    assert_round_trip(&world);
}

#[test]
fn a_repository_that_signs_its_commits_and_has_hooks() {
    let world = World::new();
    world.write(".git/hooks/reference-transaction", "#!/bin/sh\ntouch ~/hook-ran\n");
    world.sh("chmod +x .git/hooks/*; git config commit.gpgSign true");

    assert_round_trip(&world);

    assert!(!world.exists("../hook-ran"));
    world.sh("git tag control; test -e ~/hook-ran");
}

#[test]
fn the_home_directory_as_the_project() {
    let mut world = World::new();
    world.sh("mv README.md ..; rm -rf \"$PWD\"");
    world.project = world.home.clone();

    assert_round_trip(&world);
}

#[test]
fn a_reftable_repository() {
    reinitialised("--ref-format=reftable").inspect(assert_round_trip);
}

#[test]
fn a_sha256_repository() {
    reinitialised("--object-format=sha256").inspect(assert_round_trip);
}

#[test]
fn a_user_with_no_git_identity() {
    let world = World::new();
    world.sh("rm ~/.gitconfig");

    assert_round_trip(&world);
}

#[test]
fn a_sparse_checkout_stays_sparse_and_loses_nothing() {
    let world = World::new();
    world.sh("mkdir near far; echo near >near/file; echo far >far/file; git add .
              git commit -qm Both; git sparse-checkout set near");

    assert_round_trip(&world);

    assert!(world.exists("near/file") && !world.exists("far"));
    assert_eq!(world.sh("git status --short -- far near"), "");
}

#[test]
fn a_child_sees_and_changes_the_files_of_a_submodule() {
    let world = World::new();
    world.sh("git clone -q . ../library
              git -c protocol.file.allow=always submodule add -q ../library library
              git commit -qm 'Add the library'");
    let before = git_state(&world);

    delegate(&world, "cp library/README.md copy.txt && echo more >>library/README.md");

    assert_outcomes(&world, ["merged"]);
    assert_eq!(world.read("copy.txt"), "# A project\n");
    assert_eq!(world.sh("git -C library status --short"), " M README.md\n");
    assert_eq!(git_state(&world), before);
}

#[test]
fn a_child_starts_in_the_counterpart_of_its_parents_subfolder() {
    let mut world = World::new();
    // Empty, so that neither git nor a checkpoint knows of it.
    world.sh("mkdir -p app/new");
    world.project.push("app/new");

    delegate(&world, "touch here ../../top");

    assert!(world.exists("here") && world.exists("../../top"));
}

#[test]
fn the_user_commits_while_children_start_work_and_merge() {
    let (world, gate) = (World::new(), Gate::new());
    let names = ["ash", "elm", "fir", "oak"];
    world.model.script("parent", [tasks(names)]);
    for name in names {
        let work = shell(format!("touch {name} && git add -A && git commit -qm {name}"));
        world.model.script(name, [work, say("Planted.").held(&gate)]);
    }
    let mut commits = 0;
    let mut commit = || {
        commits += 1;
        world.sh(format!("echo {commits} >mine; git add mine; git commit -qm Mine"));
    };

    let session = world.detach("parent");
    commit();
    gate.wait_for(names.len());
    commit();
    gate.open();
    wait_until("the end of the turn", || {
        commit();
        !session.all("turn.completed").is_empty()
    });

    assert_outcomes(&world, ["merged"; 4]);
    assert_eq!(world.sh("git status --short"), "?? ash\n?? elm\n?? fir\n?? oak\n");
    assert_eq!(world.sh("git rev-list --count HEAD"), format!("{}\n", commits + 1));
    assert_eq!(world.read("mine"), format!("{commits}\n"));
}
