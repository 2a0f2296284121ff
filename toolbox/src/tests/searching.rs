//! `list_dir`, `glob` and `grep`.

use std::sync::Weak;

use serde_json::json;

use super::{Scratch, assert_has};
use crate::Targets;
use crate::files::Files;
use crate::walk::walk;

fn project() -> Scratch {
    let scratch = Scratch::new();
    for name in ["z.rs", "src/b.rs", "src/deep/a.rs", "src/made.log", ".ci/run", "target/t.rs"] {
        scratch.write(name, "one\nneedle\nthree\n");
    }
    scratch.write(".gitignore", "target/\n/src/*.log\n");
    scratch
}

#[tokio::test]
async fn a_listing_is_sorted_and_marks_folders_and_links() {
    let scratch = project();
    scratch.link("link", "src");
    let listing = scratch.ok("list_dir", json!({})).await;
    assert_eq!(listing, ".ci/\n.gitignore\nlink -> src\nsrc/\ntarget/\nz.rs\n");
    assert_eq!(scratch.ok("list_dir", json!({"path": "~"})).await, "[The folder is empty.]\n");
}

#[tokio::test]
async fn a_glob_without_a_slash_matches_at_any_depth() {
    let scratch = project();
    let glob = async |pattern: &str| scratch.ok("glob", json!({"pattern": pattern})).await;
    assert_eq!(glob("*.rs").await, "src/b.rs\nsrc/deep/a.rs\nz.rs\n");
    assert_eq!(glob("./*.rs").await, "z.rs\n");
    assert_eq!(glob("src/*.{rs,c}").await, "src/b.rs\n");
    assert_eq!(glob("src/**/a.rs").await, "src/deep/a.rs\n");
    assert_has(&glob("*.py").await, "No matches");
}

#[tokio::test]
async fn searches_skip_git_and_what_is_ignored_with_or_without_a_repository() {
    for repository in [false, true] {
        let scratch = project();
        scratch.write("../.gitignore", "*\n").write("../.git/HEAD", "");
        if repository {
            scratch.write(".git/HEAD", "needle\n");
        }
        let found = scratch.ok("grep", json!({"pattern": "needle", "files_only": true})).await;
        assert_eq!(found, ".ci/run\nsrc/b.rs\nsrc/deep/a.rs\nz.rs\n");
        let within =
            async |path: &str| scratch.ok("glob", json!({"pattern": "*", "path": path})).await;
        assert_eq!(within("src").await, "src/b.rs\nsrc/deep/a.rs\n");
        assert_eq!(within("target").await, "target/t.rs\n");
    }
}

#[tokio::test]
async fn grep_filters_by_name_and_shows_context() {
    let arguments = json!({"pattern": "(?i)NEEDLE", "glob": "z.*", "context": 1});
    assert_eq!(project().ok("grep", arguments).await, "z.rs-1-one\nz.rs:2:needle\nz.rs-3-three\n");
}

#[tokio::test]
async fn anchors_match_whatever_the_endings_and_marks() {
    let scratch = Scratch::new();
    scratch.write("f", "\u{FEFF}x\r\nx\nxx\r\nx").write("binary", "x\n\0");
    assert_eq!(scratch.ok("grep", json!({"pattern": "^x$"})).await, "f:1:x\nf:2:x\nf:4:x\n");
}

#[tokio::test]
async fn a_long_line_is_shown_around_its_match() {
    let (scratch, padding) = (Scratch::new(), "漢".repeat(5_000));
    scratch.write("f", format!("{padding}needle{padding}"));
    let found = scratch.ok("grep", json!({"pattern": "needle", "path": "f"})).await;
    assert_has(&found, "漢needle漢");
    assert!(found.len() < 500 && !found.contains('\u{FFFD}'));
}

#[tokio::test]
async fn a_line_too_long_to_hold_is_reported_and_the_search_goes_on() {
    let scratch = Scratch::new();
    scratch.write("a", vec![b'x'; 17 << 20]).write("b", "needle\n");
    let found = scratch.ok("grep", json!({"pattern": "needle"})).await;
    assert_has(&found, "b:1:needle\n[1 path could not be searched. The first: a:");
}

#[tokio::test]
async fn too_many_results_end_with_advice() {
    let scratch = Scratch::new();
    for number in 0..1_001 {
        scratch.write(&format!("{number:04}"), "x\n");
    }
    assert_has(&scratch.ok("list_dir", json!({})).await, "0999\n[The first 1000 of 1001 entries.");
    assert_has(&scratch.ok("glob", json!({"pattern": "*"})).await, "0999\n[More files match.");
    assert_has(&scratch.ok("grep", json!({"pattern": "x"})).await, "0499:1:x\n[There are more");
}

#[test]
fn a_search_that_nobody_waits_for_stops() {
    let scratch = project();
    let files = Files::new(scratch.bench.clone(), Targets::new(), Weak::new());
    assert_eq!(walk(&files, &scratch.root, None).count(), 0);
}
