//! A team with mail and a claim, and what it means for its lead's turn to end soundly.
//!
//! `ann` and `bob` write to each other and both claim the one posted task. Whoever gets it signs a file.

use super::trial::{self, PROMPT};
use super::victim::assert_no_process_is_left;
use crate::harness::*;

const PAIRS: [(&str, &str); 2] = [("ann", "bob"), ("bob", "ann")];

pub(crate) fn prepare(world: &World) {
    let job = json!({ "id": "job", "prompt": "Sign it.", "verify": "test -s signed" });
    let teammates = PAIRS.map(|(name, _)| json!({ "name": name, "prompt": format!("<{name}>") }));
    let start = call("task_post", json!({ "tasks": [job] }))
        .and(call("team_create", json!({ "teammates": teammates })));
    world.model.improvise(PROMPT, move |request| match request.step() {
        0 => start.clone(),
        _ => say("Noted."),
    });
    for (name, other) in PAIRS {
        world.model.improvise(&format!("<{name}>"), move |request| {
            let got = |tool, words| request.results_of(tool).iter().any(|it| it.contains(words));
            let has_signed =
                request.results_of("write_file").iter().any(|it| !it.contains("interrupted"));
            if !got("task_claim", "yours") {
                call("task_claim", json!({ "id": "job" }))
            } else if !got("send_message", "It is sent") {
                call("send_message", json!({ "to": other, "text": "Hello." }))
            } else if got("task_claim", "is yours") && !has_signed {
                write_file("signed", name)
            } else {
                say("Resting.")
            }
        });
    }
}

/// Call it once the turn has ended.
pub(crate) fn assert_sound(world: &World) {
    let lead = world.session(PROMPT);
    let (claim, ends) = (lead.only("task.updated"), lead.all("task.ended"));
    let ends_of = |id: &str| Vec::from_iter(ends.iter().filter(|end| end.text("id") == id));
    let job: Vec<_> =
        ends_of("job").iter().map(|it| [it.text("outcome"), it.text("verdict")]).collect();
    assert_eq!(job, [["merged", "pass"]], "{ends:#?}");
    assert_eq!(world.sh("git status --short; git branch --list 'stell/*'"), "?? signed\n");
    lead.only("merge.started");

    for (name, other) in PAIRS {
        let (prompt, turns) = (format!("<{name}>"), ends_of(name));
        let last = world.model.requests(&prompt).pop().unwrap();
        for mail in [&format!("Mail from {other}:\n> Hello."), "The task job is on the board"] {
            let times = last.texts("user").concat().matches(mail).count();
            let is_optional = mail.starts_with("The task");
            assert!(
                times == 1 || (times == 0 && is_optional),
                "{name} heard {mail:?} {times} times"
            );
        }
        let has_won = turns[0].data["task"] == claim.data["claimed_by"];
        assert_eq!(last.results_of("task_claim").concat().contains("is yours"), has_won);
        assert_eq!(world.read("signed") == name, has_won);

        let mut reports = lead.all("user.message");
        reports.retain(|it| it.text("text").starts_with(&format!("## Teammate {name}")));
        let counts =
            ["turn.started", "turn.completed"].map(|it| world.session(&prompt).all(it).len());
        assert_eq!((counts, reports.len()), ([turns.len(); 2], turns.len()), "{ends:#?}");
    }
    assert_eq!(world.sessions().len(), 3);
    trial::assert_log_is_whole(&lead);
    assert_no_process_is_left(world);
}
