//! Checkpoints change nothing of the user's, and say what they do not cover.

use std::fs;

use super::*;

fn size_of_stell_home(world: &World) -> u64 {
    files_under(&world.stell_home).iter().flat_map(fs::metadata).map(|file| file.len()).sum()
}

in_every_sandbox!(checkpoints_and_undo_leave_git_byte_for_byte);

fn checkpoints_and_undo_leave_git_byte_for_byte(world: World) {
    // A new time on an unchanged file tempts git to refresh its index.
    world.sh("echo staged >staged; git add staged; touch -d yesterday README.md; touch untracked");
    let git = Snapshot::of_folder(world.path(".git"));

    assert_round_trip(&world, || Chat::after_command(&world, "echo new >staged; touch new"));

    git.assert_holds();
}

#[test]
fn a_5_gb_file_is_named_as_not_covered_and_is_neither_copied_nor_removed() {
    let world = World::new();
    world.sh("truncate -s 5G huge.bin");
    let chat = Chat::after_command(&world, "echo more >>huge.bin; touch small");

    let undone = chat.ok("undo");

    assert_contains(chat.warnings(), "huge.bin");
    assert_contains(undone.stderr, "huge.bin");
    assert_eq!(world.path("huge.bin").metadata().unwrap().len(), (5 << 30) + 5);
    assert!(!world.exists("small"));
    assert!(size_of_stell_home(&world) < 4 << 20);
}

#[test]
fn a_file_that_the_agent_made_too_large_comes_back_or_is_named() {
    let world = World::new();
    let chat = Chat::after_command(&world, "truncate -s 1G README.md");

    let undone = chat.ok("undo");

    if world.path("README.md").metadata().unwrap().len() == 1 << 30 {
        assert_contains(undone.stderr, "README.md");
    } else {
        assert_eq!(world.read("README.md"), "# A project\n");
    }
}

#[test]
fn the_files_of_a_nested_repository_come_back_and_its_git_is_untouched() {
    let world = World::new();
    world.sh("git init -q nested; cd nested; echo old >file; git add .; git commit -qm Nested");

    assert_round_trip(&world, || {
        Chat::after_command(&world, "echo new >nested/file; touch nested/new")
    });
}

#[test]
fn an_undo_that_cannot_bring_a_nested_repositorys_history_back_says_so() {
    let world = World::new();
    world.sh("git init -q nested; cd nested; echo old >file; git add .; git commit -qm Nested");
    let chat = Chat::after_command(&world, "rm -rf nested");

    let undone = chat.ok("undo");

    assert_eq!(world.read("nested/file"), "old\n");
    assert_contains(chat.warnings() + &undone.stderr, "nested/.git");
}

#[test]
fn ignored_files_are_in_no_checkpoint() {
    let world = World::new();
    world.write(".gitignore", "build/\n");
    let chat = Chat::after_command(&world, "mkdir build; echo built >build/output; touch source");

    assert_lacks(chat.ok("diff").stdout, "build");
    chat.ok("undo");

    assert!(world.exists("build/output") && !world.exists("source"));
}

#[test]
fn home_as_the_workspace_is_undone_without_its_secrets_or_stells_own_files() {
    let mut world = World::new();
    world.project = world.home.clone();
    world.write(".ssh/id_ed25519", "a private key\n");
    world.write("notes", "old\n");
    let secret = world.sh("git hash-object .ssh/id_ed25519");
    let covered = world.sh("git hash-object notes");
    let chat = Chat::after_command(&world, "echo new >notes");

    assert_eq!(chat.ok("checkpoints --json").rows()[1]["changed"], 1);
    chat.ok("undo");

    assert_eq!(world.read("notes"), "old\n");
    assert!(!world.exists(".git"));
    let is_stored = |blob: &str| {
        let object = format!("{}/{}", &blob[..2], blob[2..].trim());
        files_under(&world.stell_home).iter().any(|file| file.ends_with(&object))
    };
    assert!(is_stored(&covered) && !is_stored(&secret));
}

#[test]
fn a_workspace_with_too_many_files_is_worked_in_without_checkpoints_and_says_so() {
    let world = World::new();
    // Links are far quicker to make than files, but one file can have only so many.
    for batch in 0..26 {
        let original = format!("many/{batch}/file");
        world.write(&original, "");
        for link in 0..10_000 {
            fs::hard_link(world.path(&original), world.path(format!("{original}{link}"))).unwrap();
        }
    }
    let chat = Chat::after_command(&world, "touch new");

    let undone = chat.ok("undo");

    assert_contains(chat.warnings(), "too large for checkpoints");
    assert_contains(undone.stderr, "no checkpoints");
    assert!(world.exists("new"));
}
