//! What a child changed arrives in its parent's files, and nothing else does.

use super::{assert_outcomes, delegate, delegate_while, git_state};
use crate::harness::*;

#[test]
fn modes_links_renames_deletions_and_binaries_arrive() {
    let world = World::new();
    world.sh("echo text | tee script old doomed becomes-folder becomes-link; mkdir emptied
              touch emptied/file; printf 'a\\0b' >binary; git add .; git commit -qm Files");

    delegate(
        &world,
        r"chmod +x script; ln -s /nowhere dangling; mv old 'new näme'; rm -r doomed emptied
          rm becomes-*; mkdir becomes-folder; touch becomes-folder/file; ln -s script becomes-link
          printf 'a\0\377' >binary; printf 'one\r\ntwo' >crlf; touch $'latin-\xe9'",
    );

    assert_outcomes(&world, ["merged"]);
    world.sh(r"test -x script; test ! -x binary; test -f becomes-folder/file
               test -f $(printf 'latin-\351'); printf 'a\0\377' | cmp - binary");
    assert_eq!(world.sh("readlink dangling becomes-link"), "/nowhere\nscript\n");
    assert_eq!(world.read("new näme"), "text\n");
    assert_eq!(world.read("crlf"), "one\r\ntwo");
    for gone in ["old", "doomed", "emptied"] {
        assert!(!world.exists(gone), "{gone} is still there");
    }
}

#[test]
fn edits_to_one_file_by_two_children_and_the_user_all_arrive() {
    let (world, gate) = (World::new(), Gate::new());
    world.sh("seq 9 >numbers");
    world.model.script("parent", [tasks(["head", "tail"])]);
    world.model.script("head", [shell("sed -i s/1/one/ numbers").held(&gate)]);
    world.model.script("tail", [shell("sed -i s/9/nine/ numbers").held(&gate)]);

    let run = world.stell(["exec", "parent"]).start();
    gate.wait_for(2);
    world.sh("sed -i s/5/five/ numbers");
    gate.open();
    run.wait().success();

    assert_outcomes(&world, ["merged"; 2]);
    assert_eq!(world.read("numbers"), "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n");
}

#[test]
fn an_edit_follows_a_file_that_was_renamed_meanwhile() {
    let world = World::new();
    world.sh("seq 9 >old");

    delegate_while(&world, "echo 10 >>old", "mv old new");

    assert_eq!(world.read("new"), world.sh("seq 10"));
    assert!(!world.exists("old"));
}

#[test]
fn until_it_ends_a_child_works_apart_from_its_parent() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("parent", [task("child"), shell("cat made")]);
    world.model.script("child", [write_file("made", "by the child"), say("Made it.").held(&gate)]);

    let session = world.detach("parent");
    gate.wait_for(1);

    let workers = world.stell(["ps", "--json"]).run().success().rows();
    let child = workers.iter().find(|worker| worker["parent"] == *session.id).unwrap();
    assert!(world.exists(format!("{}/made", child["workspace"].as_str().unwrap())));
    assert!(!world.exists("made"));
    gate.open();
    session.wait_for("turn.completed");
    assert_contains(world.model.told("parent", 0), "Made it.");
    assert_contains(world.model.told("parent", 1), "by the child");
}

#[test]
fn a_child_has_what_its_parent_wrote_and_none_of_its_conversation() {
    let world = World::new();
    world.model.script("parent", [write_file("plan", "a lighthouse"), task("child")]);
    world.model.script("child", [shell("cat plan")]);

    world.exec("parent").success();

    assert_contains(world.model.told("child", 0), "a lighthouse");
    assert_lacks(world.model.requests("child")[0].body.to_string(), "a lighthouse");
    assert_outcomes(&world, ["unchanged"]);
}

#[test]
fn a_grandchilds_work_arrives_through_the_child() {
    let world = World::new();
    world.model.script("parent", [task("child")]);
    world.model.script("child", [shell("echo child >line"), task("grandchild")]);
    world.model.script("grandchild", [shell("echo grandchild >>line")]);
    let before = git_state(&world);

    world.exec("parent").success();

    assert_eq!(world.read("line"), "child\ngrandchild\n");
    assert_eq!(git_state(&world), before);
}

#[test]
fn a_child_can_commit_stash_and_rebase_in_a_git_directory_of_its_own() {
    let world = World::new();
    let (before, objects) = (git_state(&world), files_under(world.path(".git/objects")).len());

    let told = delegate(
        &world,
        "set -e; git branch first; touch a; git add a; git commit -qm A; git branch -m second
         git switch -q first; touch b; git stash -qu; git stash pop -q; git add b; git commit -qm B
         git rebase -q second; git log --format=%s | paste -sd,",
    );

    assert_contains(told, "B,A,Begin");
    assert_eq!(world.sh("git status --short"), "?? a\n?? b\n");
    assert_eq!(git_state(&world), before);
    assert_eq!(files_under(world.path(".git/objects")).len(), objects);
}

#[test]
fn files_that_git_would_convert_keep_their_bytes() {
    let world = World::new();
    world.write(".gitattributes", "*.txt text eol=crlf\n");
    world.write("left.txt", "one\ntwo\n");
    world.write("edited.txt", "one\r\n");
    world.sh("git add . && git commit -qm Texts");

    delegate(&world, r"cp left.txt copy; printf 'two\r\n' >>edited.txt");

    assert_eq!(world.read("copy"), "one\ntwo\n");
    assert_eq!(world.read("left.txt"), "one\ntwo\n");
    assert_eq!(world.read("edited.txt"), "one\r\ntwo\r\n");
}

#[test]
fn the_same_change_on_both_sides_is_no_conflict() {
    let world = World::new();
    let change = "echo same | tee README.md >new";

    delegate_while(&world, &format!("{change}; touch more"), change);

    assert_outcomes(&world, ["merged"]);
    assert_eq!(world.sh("cat README.md new more"), "same\nsame\n");
}

#[test]
fn a_child_that_wrecks_its_git_directory_is_still_merged() {
    let world = World::new();
    let before = git_state(&world);

    delegate(&world, "touch made; rm -rf \"$(git rev-parse --git-dir)\"/*");

    assert_outcomes(&world, ["merged"]);
    assert!(world.exists("made"));
    assert_eq!(git_state(&world), before);
}
