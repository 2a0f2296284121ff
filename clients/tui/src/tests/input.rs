//! The composer.

use insta::assert_snapshot;
use stell_proto::Problem;

use super::scene::Scene;
use crate::state::exchange::{Heard, Input, Job};
use crate::state::input::Key::{self, *};
use crate::view;

#[test]
fn the_editing_keys_of_a_shell() {
    let cases: [(&[Key], &str); 8] = [
        (&[Ctrl('w')], "one 日本 "),
        (&[DeleteWordLeft], "one 日本 a/"),
        (&[Backspace], "one 日本 a/b"),
        (&[Home, WordRight, Ctrl('k')], "one"),
        (&[Home, DeleteWordRight, End, Ctrl('y')], " 日本 a/b👩‍👩‍👧one"),
        (&[Left, Ctrl('u')], "👩‍👩‍👧"),
        (&[Ctrl('u'), Undo], "one 日本 a/b👩‍👩‍👧"),
        (&[Newline, Char('x'), Up, Delete], "oe 日本 a/b👩‍👩‍👧\nx"),
    ];
    for (keys, expected) in cases {
        let mut scene = Scene::new();
        scene.write("one 日本 a/b👩‍👩‍👧");
        scene.press(keys);
        assert_eq!(scene.app.composer.text(), expected, "{keys:?}");
    }
}

#[test]
fn the_cursor_counts_columns() {
    let mut scene = Scene::new();
    scene.write("日本🦀e\u{301}");
    assert_eq!(view::frame(&scene.app).cursor.unwrap().1, 2 + 7);
}

#[test]
fn completion_of_commands_and_files() {
    let mut scene = Scene::new();
    scene.write("/re");
    assert_snapshot!(scene.screen());

    scene.press(&[Ctrl('u')]);
    scene.write("Read @mny");
    scene.hear(Heard::Files(
        ["README.md", "src/money.sh", "my notes/many.md"].map(String::from).into(),
    ));
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn the_history_is_stepped_through_and_gives_the_draft_back() {
    let mut scene = Scene::new();
    scene.hear(Heard::History(vec!["first".into(), "/diff".into()]));
    scene.write("draft");
    for (key, expected) in
        [(Up, "/diff"), (Up, "first"), (Up, "first"), (Down, "/diff"), (Down, "draft")]
    {
        scene.press(&[key]);
        assert_eq!(scene.app.composer.text(), expected);
    }
}

#[test]
fn a_paste_is_never_sent_by_itself_and_one_over_the_limit_is_refused() {
    let mut scene = Scene::new();
    scene.feed(Input::Paste("a\r\nb\r".into()));
    scene.feed(Input::Paste("x".repeat((4 << 20) + 1)));
    assert_eq!((scene.jobs(), scene.app.composer.text()), (vec![], "a\nb\n".into()));
    assert!(scene.screen().contains("over 4 MiB"));
}

#[test]
fn messages_that_cannot_be_sent_come_back() {
    let mut scene = Scene::new();
    scene.write("one\rtwo\rthree");
    let [job @ Job::Create { .. }] = &scene.jobs()[..] else {
        panic!("only the first makes a session")
    };

    scene.hear(Heard::Failed(job.clone().into(), Problem::failed("the disk is full")));

    assert_eq!(scene.app.composer.text(), "one\ntwo\nthree");
    assert!(scene.screen().contains("the disk is full"));
}

#[test]
fn a_pastes_label_is_cut_whole_and_cannot_be_typed_into() {
    let (mut scene, pasted) = (Scene::new(), "line\n".repeat(30));
    scene.feed(Input::Paste(pasted.clone()));

    scene.press(&[Key::Left, Key::Char('x')]);
    assert_eq!(scene.app.composer.text(), pasted.clone() + "x");
    scene.press(&[Key::Ctrl('w')]);
    assert!(scene.app.composer.is_empty());
    scene.press(&[Key::Ctrl('y')]);
    assert_eq!(scene.app.composer.text(), pasted + "x");
}
