//! The files belong to the user, who may do anything to them.

use std::fs;
use std::os::unix::fs::symlink;

use stell_memory::Kind;

use crate::Scene;

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean =
        "---\ntype: reference\ndescription: Use for: graphs\n---\nCafé board.\nSecond line.\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        clean.as_bytes().to_vec(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\n{}", clean.replace("---", "--- ").trim_end()).into_bytes(),
        clean
            .replace("type: reference", "version: '1'\nmetadata:\n  Type: \"Reference\"")
            .into_bytes(),
        clean.replace("Use for: graphs", ">-\n  Use for:\n  graphs").into_bytes(),
        utf16,
    ] {
        let scene = Scene::new();
        scene.write("project/board.md", &saved);
        let memory = scene.library.recall("graph", None).unwrap().remove(0);
        assert_eq!((memory.kind, &*memory.text), (Kind::Reference, "Café board.\nSecond line."));
        assert!(
            scene.read("project/MEMORY.md").contains("\n- [board](board.md): Use for: graphs\n")
        );
    }
}

#[test]
fn what_is_no_memory_is_skipped_with_its_reason() {
    let scene = Scene::new();
    scene.write("user/plain.MD", "No front matter.");
    for ignored in ["user/.#plain.md", "user/plain.md~", "user/notes.txt"] {
        scene.write(ignored, "An editor's.");
    }
    scene.write("user/a.md", "---\nversion: 2\n---\nLater.");
    scene.write("user/b.md", "---\ntype: user\nOpen.");
    scene.write("user/c.md", "x".repeat(70_000));
    scene.write("user/d.md", "\n");
    scene.write("user/e.md", "a\0b\0");
    fs::create_dir(scene.path("user/f.md")).unwrap();
    let warnings = scene.library.list().unwrap().warnings;
    let reasons =
        ["not 2", "has no end", "64 KiB", "no text", "not text in UTF-8", "not a regular file"];
    assert_eq!(warnings.len(), reasons.len());
    for (warning, reason) in warnings.iter().zip(reasons) {
        assert!(warning.contains(".md is skipped") && warning.ends_with(reason), "{warning}");
    }
    assert_eq!(scene.texts(), ["No front matter."]);
    assert_eq!(scene.library.get("plain.MD").unwrap().kind, Kind::User);
}

#[test]
fn recall_follows_edits_by_hand_on_a_shelf_of_any_size() {
    for others in [0, 300] {
        let scene = Scene::new();
        (0..others).for_each(|n| scene.write(&format!("project/{n}.md"), format!("Note {n}.")));
        scene.write("project/a.md", "Deploy with zebra.");
        assert_eq!(scene.recall("deploy"), ["Deploy with zebra."]);
        scene.write("project/a.md", "Deploy with okapi.");
        assert_eq!(scene.recall("deploy"), ["Deploy with okapi."]);
        assert!(scene.recall("zebra").is_empty());
        scene.write("project/b.md", "Lint with heron.");
        assert_eq!(scene.recall("lint"), ["Lint with heron."]);
        fs::remove_file(scene.path("project/a.md")).unwrap();
        assert!(scene.recall("deploy").is_empty());
    }
}

#[test]
fn a_large_shelf_is_not_looked_through_at_each_recall() {
    let scene = Scene::new();
    (0..300).for_each(|n| scene.write(&format!("project/{n}.md"), format!("Note {n}.")));
    // Files that were written a moment ago are looked at again.
    let goes_unseen = |round| {
        scene.library.catch_up().unwrap();
        scene.write("project/7.md", format!("---\ndescription: The same\n---\nword{round}"));
        scene.recall(&format!("word{round}")).is_empty()
    };
    let round = (0..1000).find(|round| goes_unseen(*round)).unwrap();
    scene.library.catch_up().unwrap();
    assert_eq!(scene.recall(&format!("word{round}")).len(), 1);
}

#[test]
fn the_list_keeps_what_the_user_wrote_around_it() {
    let scene = Scene::new();
    scene.write("user/MEMORY.md", "My own words.");
    scene.library.add(Kind::User, "First.").unwrap();
    scene.write("user/MEMORY.md", scene.read("user/MEMORY.md") + "And more.\n");
    scene.library.add(Kind::User, "Second.").unwrap();
    scene.library.forget("first").unwrap();
    let contents = scene.read("user/MEMORY.md");
    let lines: Vec<_> = contents.lines().filter(|line| !line.starts_with("<!--")).collect();
    assert_eq!(lines, ["My own words.", "", "- [second](second.md): Second.", "And more."]);
}

#[test]
fn an_edit_goes_through_a_link() {
    let scene = Scene::new();
    scene.write("dotfiles/a.md", "Old.");
    fs::create_dir(scene.path("user")).unwrap();
    symlink(scene.path("dotfiles/a.md"), scene.path("user/a.md")).unwrap();
    scene.library.edit("a", "New.").unwrap();
    assert!(scene.read("dotfiles/a.md").ends_with("\nNew.\n"));
}

#[test]
fn an_edit_that_cannot_be_written_fails_alone() {
    let scene = Scene::new();
    // Root ignores permissions, so this folder's path is too long for a temporary file instead.
    let mut folder = scene.path("");
    for (name, room) in [("d".repeat(100), 120), ("d".into(), 8)] {
        while fs::write(folder.join("x".repeat(room)), "").is_ok() {
            folder.push(&name);
            fs::create_dir(&folder).unwrap();
        }
    }
    fs::write(folder.join("a"), "Old.").unwrap();
    fs::create_dir(scene.path("user")).unwrap();
    symlink(folder.join("a"), scene.path("user/a.md")).unwrap();
    assert!(scene.library.edit("a", "New.").unwrap_err().to_string().starts_with("cannot write"));
    assert_eq!(scene.texts(), ["Old."]);
}

#[test]
fn an_index_that_is_missing_damaged_or_foreign_is_rebuilt() {
    type Mishap = fn(&mut Vec<u8>);
    let mishaps: [Mishap; 4] = [
        Vec::clear,
        |bytes| bytes.fill(b'x'),
        |bytes| bytes[4096..].fill(7),
        // The last byte of `user_version`.
        |bytes| bytes[63] = 99,
    ];
    let mut scene = Scene::new();
    scene.library.add(Kind::Project, "Deploy with zebra.").unwrap();
    for mishap in mishaps {
        scene = scene.restarted(|root| {
            let path = root.join("project/.stell/index.db");
            let mut bytes = fs::read(&path).unwrap();
            mishap(&mut bytes);
            fs::write(path, bytes).unwrap();
        });
        assert_eq!(scene.recall("deploy"), ["Deploy with zebra."]);
    }
    fs::remove_dir_all(scene.path("project/.stell")).unwrap();
    assert_eq!(scene.recall("deploy"), ["Deploy with zebra."]);
}

#[test]
fn looking_makes_no_folder() {
    let scene = Scene::new();
    assert!(scene.recall("deploy").is_empty() && scene.texts().is_empty());
    assert!(!scene.library.exists());
}
