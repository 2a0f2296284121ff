//! `apply_patch`: both forms, where hunks land, and all or nothing.

use std::fs;

use bstr::{BString, ByteSlice};
use proptest::prelude::*;
use serde_json::json;
use similar::TextDiff;

use super::{Scratch, assert_has, disk_is_nearly_full, seeded};
use crate::edit::{Document, apply_hunks};
use crate::patch::Patch;

fn envelope(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch\n")
}

/// Applies a patch of one file in memory.
fn patched(file: impl AsRef<[u8]>, patch: String) -> Result<BString, String> {
    let Patch(operations) = Patch::try_from(patch).map_err(|error| error.to_string())?;
    let document = Document::new(file.as_ref()).unwrap();
    apply_hunks(&document, &operations[0].hunks).map(BString::from).map_err(|it| it.to_string())
}

fn unified(file: impl AsRef<[u8]>, hunks: &str) -> Result<BString, String> {
    patched(file, format!("--- a/f\n+++ b/f\n{hunks}"))
}

fn enveloped(file: impl AsRef<[u8]>, hunks: &str) -> Result<BString, String> {
    patched(file, envelope(&format!("*** Update File: f\n{hunks}")))
}

#[tokio::test]
async fn an_envelope_adds_updates_moves_and_deletes() {
    let scratch = Scratch::new();
    scratch.write("run", "a\nb\n").write("gone", "x").set_mode("run", 0o750);
    let patch = envelope(
        "*** Add File: new/f\n+one\n+\n\
         *** Update File: run\n*** Move to: bin/run\n@@\n a\n-b\n+c\n\n\
         *** Update File: ./new/f\n-one\n+two\n\
         *** Delete File: gone",
    );
    let result = scratch.ok("apply_patch", json!({"patch": patch})).await;
    assert_eq!(result, "Added new/f.\nMoved run to bin/run.\nUpdated ./new/f.\nDeleted gone.\n");
    assert_eq!(scratch.names(), ["bin", "new"]);
    assert_eq!(scratch.bytes("new/f"), "two\n\n");
    assert_eq!((scratch.bytes("bin/run"), scratch.mode("bin/run")), ("a\nc\n".into(), 0o750));
}

#[tokio::test]
async fn what_git_writes_is_applied_as_git_would() {
    let scratch = Scratch::new();
    let script = r#"set -e; git init -q; git config user.name a; git config user.email a@b
        seq 30 > moved; seq 40 70 > 'with space'; echo é > café; echo x > gone; echo y > mode
        printf -- '-- a\nend' > sql; git add .; git commit -qm one
        mkdir b; git mv moved b/there; echo 31 >> b/there; echo 71 >> 'with space'; echo è > café
        rm gone; chmod +x mode; touch empty; echo z > tool; chmod +x tool
        printf -- '++ b\nend\n' > sql; git add .; git commit -qm two
        git format-patch -1 --stdout > ../patch; git tag two; git checkout -q HEAD~"#;
    assert_has(&scratch.ok("run_shell", json!({"command": script})).await, "exit status 0");
    scratch.ok("apply_patch", json!({"patch": scratch.bytes("../patch").to_string()})).await;
    let compare = json!({"command": "git add . && git diff --cached two"});
    assert_eq!(scratch.ok("run_shell", compare).await, "[exit status 0, no output]");
}

#[tokio::test]
async fn one_bad_operation_changes_nothing() {
    for (bad, reason) in [
        ("*** Update File: b\n-absent\n+x", "hunk 1"),
        ("*** Update File: absent\n-b\n+x", "no such file"),
        ("*** Add File: b\n+x", "exists already"),
        ("*** Update File: a\n*** Move to: b", "exists already"),
        ("*** Delete File: link", "symlink"),
        ("*** Add File: b/under\n+x", "Not a directory"),
        ("*** Add File: z\n+x\n*** Add File: z/under\n+x", "cannot write"),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", "a\n").write("b", "b\n").write("c", "c\n").link("link", "b");
        let good = "*** Update File: a\n-a\n+A\n*** Add File: new/f\n+x\n*** Delete File: c";
        let patch = envelope(&format!("{good}\n{bad}"));
        let message = scratch.error("apply_patch", json!({"patch": patch})).await;
        assert_has(&message, "no file was changed");
        assert_has(&message, reason);
        assert_eq!(scratch.names(), ["a", "b", "c", "link"]);
        assert_eq!([scratch.bytes("a"), scratch.bytes("b")], ["a\n", "b\n"]);
    }
}

#[tokio::test]
async fn a_write_that_fails_late_takes_back_the_earlier_ones() {
    if !disk_is_nearly_full() {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("a", "a\n").write("z", "z\n");
    fs::hard_link(scratch.path("z"), scratch.path("../twin")).unwrap();
    let huge = "x".repeat(20_000);
    let patch = envelope(&format!("*** Update File: a\n-a\n+A\n*** Update File: z\n+{huge}"));
    assert_has(&scratch.error("apply_patch", json!({"patch": patch})).await, "no file was changed");
    assert_eq!([scratch.bytes("a"), scratch.bytes("z")], ["a\n", "z\n"]);
}

#[test]
fn bytes_outside_the_change_are_kept() {
    let file = b"\xef\xbb\xbfcaf\xe9\r\n\tb \nc\r\nd";
    assert_eq!(
        unified(file, "@@ -1,4 +1,5 @@\n caf\u{FFFD}\n     b\n+    b2\n-c\n+C\n d\n").unwrap(),
        b"\xef\xbb\xbfcaf\xe9\r\n\tb \n\tb2\r\nC\r\nd".as_bstr()
    );
}

#[test]
fn wrong_numbers_and_counts_only_choose_between_matches() {
    let file = "x\na\nb\nc\nx\nd\n";
    assert_eq!(unified(file, "@@ -4,9 +4,7 @@\n-x\n+y\n").unwrap(), "x\na\nb\nc\ny\nd\n");
    assert_eq!(unified(file, "@@ -99 +99 @@\n-a\n+y\n").unwrap(), "x\ny\nb\nc\nx\nd\n");
    assert_eq!(unified(file, "@@\n-d\n+D\n@@\n-a\n+A\n").unwrap(), "x\nA\nb\nc\nx\nD\n");
}

#[test]
fn a_hunk_that_could_go_in_two_places_needs_an_anchor() {
    let file = "fn a() {\n  x\nfn b() {\n  x\n";
    let second = "fn a() {\n  x\nfn b() {\n  y\n";
    assert_has(&enveloped(file, "@@\n-  x\n+  y").unwrap_err(), "at lines 2, 4");
    assert_eq!(enveloped(file, "@@ fn b()\n-  x\n+  y").unwrap(), second);
    assert_eq!(enveloped(file, "@@\n-  x\n+  y\n*** End of File").unwrap(), second);
}

#[test]
fn a_malformed_patch_says_where() {
    assert_has(&unified("a\n", "@@\n-a\nb\n").unwrap_err(), "line 5 (\"b\")");
    assert_has(&unified("a\n", "").unwrap_err(), "no change for f");
    assert_has(&unified("a\n", "@@\n-a\n+b\n@@\n-a\n+c\n").unwrap_err(), "overlaps");
    assert_has(&patched("", "*** Begin Patch\n*** Add File: f\n+a".into()).unwrap_err(), "cut off");
    assert_has(&patched("", "@@\n+a".into()).unwrap_err(), "--- a/PATH");
    assert_has(&patched("", "hello".into()).unwrap_err(), "names no file");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_true_diff_gives_the_new_text(
        old in "([ab ]{0,2}\n){0,12}c?",
        new in "([ab ]{0,2}\n){0,12}[ac]?",
        context in 0_usize..4,
    ) {
        prop_assume!(old != new);
        let diff = TextDiff::from_lines(&old, &new).unified_diff().context_radius(context).to_string();
        prop_assert_eq!(unified(&old, &diff), Ok(new.into()), "{}", diff);
    }
}
