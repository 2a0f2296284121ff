//! A graph with checks, a conflict and a repair, and what it means for it to end soundly.
//!
//! `<red>` and `<blue>` each put their colour in one file, and their checks look for it. Whichever
//! is second gets a conflict, and resolves it by dropping the other's colour. That fails the other's
//! check on the merged tree, so it gets a repair. `<copy>` depends on both.

use super::trial::{self, PROMPT};
use super::victim::assert_no_process_is_left;
use crate::harness::*;

const BOTH: &str = "red\nblue\n";

pub(crate) fn prepare(world: &World) {
    // `write_file` would refuse a file that the merge has changed.
    let paint = |colours: &str| shell(format!("printf '{colours}' >colours"));
    let painter = |colour: &'static str| {
        world.model.improvise(&format!("<{colour}>"), move |request| match request {
            _ if request.follows_a_call() => say("Painted."),
            _ if request.texts("user").concat().contains("FAIL.") => paint(BOTH),
            _ => paint(&format!("{colour}\n")),
        });
        let verify = format!("touch litter; grep -q {colour} colours");
        json!({ "id": colour, "prompt": format!("<{colour}>"), "verify": verify })
    };
    let copy = json!({ "id": "copy", "prompt": "<copy>", "depends_on": ["red", "blue"] });
    world.model.script(PROMPT, [graph([copy, painter("red"), painter("blue")])]);
    world.model.improvise("<copy>", |request| match request.follows_a_call() {
        true => say("Copied."),
        false => shell("cat colours >copy"),
    });
}

/// Call it once the turn has ended.
pub(crate) fn assert_sound(world: &World) {
    let (parent, sessions) = (world.session(PROMPT), world.sessions());
    let ends = parent.all("task.ended");
    let end = |it: &Event| ["id", "outcome", "verdict"].map(|field| it.text(field)).join(" ");
    let mut summary: Vec<_> = ends.iter().map(end).collect();
    summary.sort();
    assert_eq!(
        summary,
        ["blue merged pass", "copy merged unknown", "red merged pass"],
        "{ends:#?}"
    );
    assert_eq!([world.read("colours"), world.read("copy")], [BOTH; 2]);
    assert_eq!(
        world.sh("git status --short; git branch --list 'stell/*'"),
        "?? colours\n?? copy\n"
    );

    let messages: Vec<_> = sessions.iter().flat_map(|it| it.all("user.message")).collect();
    for purpose in ["conflict", "repair"] {
        let sent = messages.iter().filter(|message| message.data["purpose"] == purpose);
        assert_eq!(sent.count(), 1, "expected one {purpose} in {messages:#?}");
    }
    let merges = parent.all("merge.started");
    assert_eq!((merges.len(), sessions.len()), (3, 4));
    for (merge, checks) in merges.iter().zip([1, 2]) {
        let mut passed = world.session_by_id(merge.text("child")).all("verify.completed");
        passed
            .retain(|it| it.text("tree") == merge.text("to_tree") && it.text("verdict") == "pass");
        assert_eq!(passed.len(), checks, "what was merged is not what was checked: {merge:#?}");
    }
    sessions.iter().for_each(trial::assert_log_is_whole);
    assert_no_process_is_left(world);
    trial::assert_repository_is_tidy(world);
}
