//! Undo and redo restore files exactly, whatever changed them and whatever git would make of them.

use super::*;

/// The user's files, some of which git would normalize or does not know.
pub(super) const ASSORTMENT: &str = r"
    printf 'one\r\ntwo\nthree\r\n' >mixed; printf '\357\273\277no final newline' >bom
    printf '\0\1\377\376' >binary; : >empty
    echo true >script; chmod +x script; echo plain >plain
    ln -s README.md link; ln -s nowhere dangling
    echo file >to-folder; mkdir -p from-folder/deep; echo inner >from-folder/deep/inner
    echo moved >old-name; echo doomed >doomed
    git add .; git commit -qm Assortment
    echo uncommitted >>README.md; echo untracked >untracked";

/// A change of every kind to the [`ASSORTMENT`].
pub(super) const UPHEAVAL: &str = r"
    printf 'one\r\n2\r\n' >mixed; echo >>bom; printf '\0\2\375' >binary; echo full >empty
    chmod -x script; chmod +x plain
    ln -sfn plain link; rm dangling; echo solid >dangling
    rm to-folder; mkdir to-folder; echo inner >to-folder/inner
    rm -r from-folder; echo file >from-folder
    mv old-name new-name; rm doomed untracked; echo rewritten >README.md
    mkdir -p new/deep; echo new >new/deep/file; ln -s new new-link";

fn upheave(world: &World) {
    assert_round_trip(world, || Chat::after_command(world, UPHEAVAL));
}

in_every_sandbox!(bytes_modes_and_links_come_back);

fn bytes_modes_and_links_come_back(world: World) {
    world.sh(ASSORTMENT);

    upheave(&world);
}

#[test]
fn files_come_back_without_git() {
    let world = World::new();
    world.sh(ASSORTMENT);
    world.sh("rm -rf .git");

    upheave(&world);

    assert!(!world.exists(".git"));
}

#[test]
fn what_a_merged_subagent_changed_comes_back() {
    let world = World::new();
    world.sh(ASSORTMENT);
    world.model.script("child", [must(UPHEAVAL)]);

    assert_round_trip(&world, || Chat::begin(&world, [task("child")]));
}

#[test]
fn what_the_file_tools_changed_comes_back() {
    let world = World::new();
    world.write("dos", "one\r\ntwo\r\n");
    let edit = json!({ "path": "dos", "old_string": "two", "new_string": "2\n3" });
    let patch = json!({ "patch": "*** Begin Patch\n*** Delete File: README.md\n*** End Patch\n" });
    let script = [
        call("read_file", json!({ "path": "dos" })),
        call("edit_file", edit).and(write_file("a/b", "new\n")),
        call("apply_patch", patch),
    ];

    assert_round_trip(&world, || Chat::begin(&world, script));
}

#[test]
fn files_with_odd_names_come_back() {
    let world = World::new();
    let each = r#"for name in 'a b' -rf '*' 'q"uo\te' 日本語 ':(top)' CON trailing. git~1 \
        "$(printf 'line\nbreak')" "$(printf 'caf\351')""#;
    world.sh(format!(r#"{each}; do echo old >"./$name"; done"#));
    let change = format!(r#"{each}; do echo new >"./$name"; echo new >"./$name+"; done"#);

    assert_round_trip(&world, || Chat::after_command(&world, &change));
}

#[test]
fn a_private_file_stays_private_when_an_edit_is_undone() {
    let world = World::new();
    world.sh("echo mine >diary; chmod 600 diary");

    assert_round_trip(&world, || Chat::after_command(&world, "echo more >>diary"));
}

#[test]
fn a_private_file_comes_back_private_when_its_removal_is_undone() {
    let world = World::new();
    world.sh("echo mine >diary; chmod 600 diary");

    assert_round_trip(&world, || Chat::after_command(&world, "rm diary"));
}

#[test]
fn a_file_comes_back_as_it_lay_on_disk_and_not_as_git_stores_it() {
    for conversion in [
        "git config core.autocrlf true",
        "git config --global core.autocrlf input",
        "echo '* text eol=crlf' >.gitattributes",
        "git config filter.upper.clean 'tr a-z A-Z'; echo 'notes filter=upper' >.gitattributes",
        "git config filter.up.clean 'tr a-z A-Z'; echo 'notes filter=up' >.git/info/attributes",
    ] {
        eprintln!("=== {conversion}");
        let world = World::new();
        world.sh(conversion);
        world.write("notes", "one\r\ntwo\r\n");
        // An old time, or git itself would not trust its index about the file.
        world.sh("touch -d yesterday notes; git add .; git commit -qm Notes");
        assert_ne!(world.sh("git cat-file blob HEAD:notes"), world.read("notes"));

        assert_round_trip(&world, || Chat::after_command(&world, r"printf 'new\r\n' >notes"));
    }
}

#[test]
fn a_file_comes_back_after_git_has_pruned_its_only_copy() {
    let world = World::new();
    world.sh("echo staged >draft; touch -d yesterday draft; git add draft");
    let blob = world.sh("git rev-parse :draft");

    assert_round_trip(&world, || {
        let chat = Chat::after_command(&world, "echo replaced >draft");
        world.sh("git reset -q; git reflog expire --expire=now --all; git gc -q --prune=now");
        world.command("git").args(["cat-file", "-e", blob.trim()]).run().exits(1);
        chat
    });
}

#[test]
fn an_undo_from_a_subfolder_covers_the_whole_workspace() {
    let mut world = World::new();
    world.write("sub/kept", "kept\n");
    let before = Snapshot::of(&world);
    world.project.push("sub");
    let chat = Chat::after_command(&world, "echo new >new; echo new >../README.md");

    chat.ok("undo");

    before.assert_holds();
}
