//! `edit_file`: where it matches, and which bytes it leaves alone.

use bstr::{BString, ByteSlice};
use proptest::prelude::*;
use serde_json::json;

use super::{Scratch, assert_has, seeded};
use crate::edit::{Document, Occurrences, Problem, replace};

fn try_edit(file: impl AsRef<[u8]>, old: &str, new: &str) -> Result<BString, Problem> {
    Ok(replace(&Document::new(file.as_ref())?, old, new, Occurrences::One)?.content.into())
}

fn edit(file: impl AsRef<[u8]>, old: &str, new: &str) -> BString {
    try_edit(file, old, new).unwrap()
}

fn refusal(file: &str, old: &str, new: &str) -> String {
    try_edit(file, old, new).unwrap_err().to_string()
}

#[test]
fn crlf_a_bom_and_a_missing_final_newline_survive() {
    let file = "\u{FEFF}one\r\ntwo\r\nthree";
    assert_eq!(edit(file, "one\ntwo", "one\n2\n2b"), "\u{FEFF}one\r\n2\r\n2b\r\nthree");
    assert_eq!(edit(file, "three", "3\n4"), "\u{FEFF}one\r\ntwo\r\n3\r\n4");
    assert_eq!(edit(file, "three\n", "3\n4\n"), "\u{FEFF}one\r\ntwo\r\n3\r\n4");
    assert_eq!(edit(file, "\ntwo", ""), "\u{FEFF}one\r\nthree");
    assert_eq!(edit(file, "one\r\ntwo", "1\r\n2"), "\u{FEFF}1\r\n2\r\nthree");
}

#[test]
fn with_mixed_endings_a_new_line_takes_its_neighbours() {
    let file = "a\r\nb\nc\r\nd\n";
    assert_eq!(edit(file, "a\nb\nc\n", "a\na2\nb\nb2\nc\n"), "a\r\na2\r\nb\nb2\nc\r\nd\n");
    assert_eq!(edit(file, "a\nb\nc\n", "A\nB\nC\n"), "A\r\nB\nC\r\nd\n");
}

#[test]
fn latin_1_bytes_survive_even_in_quoted_lines() {
    assert_eq!(edit(b"caf\xe9\nx\n", "x", "y"), b"caf\xe9\ny\n".as_bstr());
    assert_eq!(
        edit(b"caf\xe9\nx\n", "caf\u{FFFD}\nx", "caf\u{FFFD}\ny"),
        b"caf\xe9\ny\n".as_bstr()
    );
}

#[test]
fn spaces_for_tabs_match_and_the_file_keeps_its_tabs() {
    let file = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n";
    let old = "    if a {\n        b()\n    }";
    let new = "    if a {\n        for {\n            b()\n        }\n\n    }";
    assert_eq!(
        edit(file, old, new),
        "func f() {\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\n\t}\n}\n"
    );
    assert_eq!(edit("all:\n\tcc a\n", "  cc a", "  cc a\n  cc b"), "all:\n\tcc a\n\tcc b\n");
}

#[test]
fn a_quotation_at_another_depth_or_width_takes_the_files() {
    let file = "class A:\n  def f():\n    x()\n";
    let expected = "class A:\n  def f():\n    if y:\n      x()\n";
    assert_eq!(edit(file, "def f():\n\tx()\n", "def f():\n\tif y:\n\t\tx()\n"), expected);
    assert_eq!(edit(file, "def f():\n  x()\n", "def f():\n  if y:\n    x()\n"), expected);
}

#[test]
fn two_matches_are_refused_with_their_lines() {
    assert_has(&refusal("x\ny\nx\n", "x", "z"), "at lines 1, 3");
    assert_has(&refusal("\tx\n\t\tx\n", "  x", "  z"), "at lines 1, 2");
    assert_has(&refusal("a\na\na\n", "a\na\n", "b\n"), "at lines 1, 2");
}

#[test]
fn no_match_shows_the_nearest_lines() {
    let file = format!("{}fn total(price: u32) {{\n    price * 2\n}}\n", "filler\n".repeat(50));
    let message = refusal(&file, "fn total(price: u64) {\n    price * 2", "x");
    assert_has(&message, "\n51\tfn total(price: u32) {\n52\t    price * 2");
    assert!(!message.contains("\n1\t"));
    assert_has(&refusal("", "absent", "x"), "Nothing like it");
}

#[test]
fn edits_without_meaning_are_refused() {
    assert_has(&refusal("a", "", "b"), "old_string is empty");
    assert_has(&refusal("a", "a", "a"), "change nothing");
    assert_has(&refusal("a\n\nb\n", "   ", "c"), "not in the file");
    assert_has(&refusal("a\0b", "a", "c"), "binary");
}

#[tokio::test]
async fn replace_all_changes_every_match() {
    let scratch = Scratch::new();
    scratch.write("f", "x x\r\nx\n");
    let arguments =
        json!({"path": "f", "old_string": "x", "new_string": "a\nb", "replace_all": true});
    assert_eq!(scratch.ok("edit_file", arguments).await, "Edited f: 3 replacements at lines 1, 2.");
    assert_eq!(scratch.bytes("f"), "a\r\nb a\r\nb\r\na\nb\n");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn bytes_outside_an_edit_never_change(
        before in prop::collection::vec(prop::sample::select(&b"a \t\r\n\xe9"[..]), 0..20),
        after in prop::collection::vec(prop::sample::select(&b"a \t\r\n\xe9"[..]), 0..20),
        middle in "<(b|漢| |\n|\r\n){0,10}>",
        new in "(b|<|>|漢| |\n){0,10}",
    ) {
        let old = middle.replace("\r\n", "\n");
        prop_assume!(old != new);
        let edited = edit([&before, middle.as_bytes(), &after].concat(), &old, &new);
        let changed = edited.strip_prefix(&before[..]).unwrap().strip_suffix(&after[..]).unwrap();
        prop_assert_eq!(changed.replace("\r\n", "\n"), new.as_bytes());
    }

    #[test]
    fn a_loose_match_changes_only_white_space_beyond_the_request(
        file in "([ \t]{0,3}[ab]?\r?\n){0,4}[ \t]{0,3}x(\r?\n[ \t]{0,2}[ab]?){0,3}",
        new in "([ \t]{0,6}[xy]?\n){0,4}",
    ) {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let edited = edit(&file, "       x\n", &new).to_string();
        prop_assert_eq!(words(&edited), words(&file.replace('x', &new)));
    }
}
