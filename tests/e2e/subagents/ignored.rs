//! Files that git ignores or that stell hides, on their way to a child and back.

use super::{assert_outcomes, delegate, delegate_while};
use crate::harness::*;

#[test]
fn ignored_files_go_neither_way() {
    let world = World::new();
    world.write(".gitignore", "build/\n");
    world.write("build/parents", "");

    let told = delegate(&world, "mkdir -p build; touch build/childs source; ls build");

    assert_lacks(told, "parents");
    assert!(world.exists("source") && world.exists("build/parents"));
    assert!(!world.exists("build/childs"));
}

#[test]
fn a_tracked_file_goes_both_ways_though_a_pattern_ignores_it() {
    let world = World::new();
    world.sh("echo '*.lock' >.gitignore; echo 1 >deps.lock; git add -f .; git commit -qm Lock");
    world.sh("echo 2 >>deps.lock");

    delegate(&world, "echo 3 >>deps.lock");

    assert_eq!(world.read("deps.lock"), "1\n2\n3\n");
}

#[test]
fn a_child_that_starts_to_ignore_a_file_does_not_delete_it() {
    let world = World::new();
    world.write("notes/today", "mine\n");

    delegate(&world, "echo notes/ >.gitignore");

    assert_eq!(world.read(".gitignore"), "notes/\n");
    assert_eq!(world.read("notes/today"), "mine\n");
}

#[test]
fn a_child_that_stops_ignoring_a_file_does_not_overwrite_it() {
    let world = World::new();
    world.write(".gitignore", "local.conf\n");
    world.write("local.conf", "mine\n");

    delegate_while(&world, "rm .gitignore; echo theirs >local.conf", "true");

    assert_outcomes(&world, ["conflict"]);
    assert_eq!(world.read("local.conf"), "mine\n");
}

#[test]
fn a_hidden_file_does_not_reach_a_child_and_is_not_deleted_for_that() {
    let world = World::new();
    world.set("sandbox.hide", ["**/private.txt"]);
    world.write("private.txt", "whisper\n");
    world.write("public.txt", "shout\n");

    let told = delegate(&world, "grep -rh . . | tee copy");

    assert_contains(&told, "shout");
    assert_lacks(&told, "whisper");
    assert_outcomes(&world, ["merged"]);
    assert_eq!(world.read("private.txt"), "whisper\n");
}
