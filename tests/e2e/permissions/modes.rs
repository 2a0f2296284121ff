//! What each mode lets through, and what the log says about it.

use super::Verdict::{Allow, Ask, Deny};
use super::*;

const MODES: [&str; 5] = ["plan", "ask", "accept-edits", "auto", "bypass"];

/// A call, the file that it makes if it runs, and its verdict in each of [`MODES`].
type Row = (Reply, Option<&'static str>, [Verdict; 5]);

fn table() -> [Row; 9] {
    let read = |path| call("read_file", json!({ "path": path }));
    [
        (read("~/.gitconfig"), None, [Allow; 5]),
        (shell("git log | head -1"), None, [Allow; 5]),
        (write_file("edited", ""), Some("edited"), [Deny, Ask, Allow, Allow, Allow]),
        (shell("touch touched"), Some("touched"), [Deny, Ask, Ask, Allow, Allow]),
        (shell("echo 'unclosed"), None, [Deny, Ask, Ask, Ask, Allow]),
        (write_file("../outside", ""), Some("../outside"), [Deny, Ask, Ask, Ask, Deny]),
        (write_file(".envrc", ""), Some(".envrc"), [Deny, Ask, Ask, Ask, Deny]),
        (escalate("touch escalated"), Some("escalated"), [Deny, Ask, Ask, Ask, Deny]),
        (read("~/.ssh/id_ed25519"), None, [Deny; 5]),
    ]
}

#[test]
fn each_mode_allows_asks_and_denies_what_it_should() {
    for (column, mode) in MODES.into_iter().enumerate() {
        let world = World::new();
        world.model.script("try", table().map(|(call, ..)| call));

        world.stell(["exec", "--mode", mode, "try"]).run().success();

        assert_eq!(verdicts(&world.session("try")), table().map(|row| row.2[column]), "{mode}");
        for (_, file, verdicts) in table() {
            let Some(file) = file else { continue };
            assert_eq!(world.exists(file), verdicts[column] == Allow, "{file} in {mode}");
        }
    }
}

#[test]
fn a_call_starts_only_after_a_logged_yes_with_its_reason() {
    let world = World::new();
    let all_at_once = table().into_iter().map(|(call, ..)| call).reduce(Reply::and);
    world.model.script("helper", []);

    unattended(&world, "try", [all_at_once.unwrap(), task("helper")]);

    let (mut allowed, mut started) = (Vec::new(), 0);
    for event in world.session("try").events() {
        if event.kind == "permission.resolved" {
            assert!(!event.text("reason").is_empty(), "{event:?}");
            allowed.extend((event.data["allowed"] == true).then(|| event.data["call_id"].clone()));
        } else if event.kind == "tool.started" {
            assert!(allowed.contains(&event.data["call_id"]), "{event:?}");
            started += 1;
        }
    }
    assert_eq!((allowed.len(), started), (5, 5));
}

#[test]
fn with_nobody_to_answer_the_model_is_told_why_and_goes_on() {
    let world = in_mode("ask");
    world.model.script("try", [shell("touch new"), say("I could not.")]);

    let run = world.exec("try").success();

    assert_eq!(run.stdout, "I could not.\n");
    assert_contains(world.model.told("try", 0), "ask mode asks before");
    assert_contains(world.model.told("try", 0), "nobody is there");
    let session = world.session("try");
    assert_eq!(session.only("permission.requested").text("subject"), "touch new");
    assert_eq!(session.only("permission.resolved").text("decided_by"), "nobody");
    assert_eq!(session.only("tool.failed").text("cause"), "denied");
}

#[test]
fn the_temp_folder_and_dev_null_are_not_outside() {
    let world = World::new();
    let steps =
        [shell("ls >/dev/null"), shell("echo jotted >\"$TMPDIR/note\" && cat $TMPDIR/note")];

    assert_eq!(unattended(&world, "jot", steps), [Allow; 2]);
    assert_contains(world.model.told("jot", 1), "jotted");
}
