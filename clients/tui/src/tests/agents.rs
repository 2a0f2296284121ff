//! Many agents.

use insta::assert_snapshot;
use serde_json::json;

use super::scene::{Scene, TOP};
use crate::state::exchange::{Heard, Job};
use crate::state::input::Key;

fn team() -> Scene {
    let mut scene = Scene::running();
    scene.call(TOP, "task", "4 tasks", json!({}));
    for (task, name) in [(1, "money"), (2, "slug"), (3, "docs")] {
        scene.subagent(task, name);
        scene.say(name, "I will mend it.");
    }
    let receipt = json!({ "task": 4, "id": "receipt", "prompt": "Write it", "depends_on": [1, 2] });
    scene.top("task.created", receipt);
    scene.call("slug", "task", "1 task", json!({}));
    scene.event("slug", "task.created", json!({ "task": 1, "id": "dashes", "prompt": "Look" }));
    scene.event("slug", "task.started", json!({ "task": 1, "child": "dashes" }));
    scene.call("dashes", "grep", "s/ */-/", json!({}));
    scene.wait(4200);
    let merged =
        json!({ "task": 1, "outcome": "merged", "verdict": "pass", "paths": ["money.sh"] });
    scene.top("task.ended", merged);
    let rejected =
        json!({ "task": 3, "outcome": "rejected", "verdict": "fail", "branches": ["stell/docs"] });
    scene.top("task.ended", rejected);
    scene
}

fn crowd() -> Scene {
    let mut scene = Scene::running();
    for task in 1..=100 {
        let name = format!("part-{task}");
        scene.subagent(task, &name);
        scene.event(&name, "model.requested", json!({}));
        scene.event(&name, "model.delta", json!({ "text": format!("Reading file {task}") }));
    }
    scene.wait(3000);
    scene.top("task.ended", json!({ "task": 77, "outcome": "failed", "report": "No space left" }));
    scene
}

#[test]
fn a_team_under_the_conversation() {
    let mut scene = team();
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn the_graph_and_one_agent_of_it() {
    let mut scene = team();
    scene.press(&[Key::Ctrl('t'), Key::Down]);
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();

    scene.press(&[Key::Enter]);
    scene.write("mBe brief");
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn a_hundred_agents() {
    let mut scene = crowd();
    assert_snapshot!(scene.screen());
    scene.press(&[Key::Ctrl('t'), Key::End]);
    assert_snapshot!(scene.screen());
    scene.assert_fits_any_terminal();
}

#[test]
fn the_filter_finds_the_one_that_failed_among_a_hundred() {
    let mut scene = crowd();
    scene.press(&[Key::Ctrl('t'), Key::Tab, Key::Tab]);
    let screen = scene.screen();
    assert!(screen.contains("❯ └ ✗ part-77") && !screen.contains("part-76"), "{screen}");
}

#[test]
fn cancelling_a_hundred_names_a_few_and_each_whose_work_is_kept() {
    let mut scene = crowd();
    for task in 1..=76 {
        let branches = Vec::from_iter((task == 76).then_some("stell/kept"));
        scene.top(
            "task.ended",
            json!({ "task": task, "outcome": "cancelled", "branches": branches }),
        );
    }
    let screen = scene.screen();
    assert_eq!(screen.matches("· cancelled").count(), 5, "{screen}");
    assert!(screen.contains("More were cancelled") && screen.contains("stell/kept"));
}

#[test]
fn cancelling_takes_two_keys_in_a_row() {
    let mut scene = team();
    scene.press(&[Key::Ctrl('t'), Key::Down]);
    scene.write("xkj");
    assert_eq!(scene.jobs(), []);
    scene.write("xx");
    assert_eq!(scene.jobs(), [Job::Cancel("slug".into())]);
}

#[test]
fn a_diff_page() {
    let mut scene = Scene::running();
    let patch = "diff --git a/a.sh b/a.sh\nindex 1..2 100644\n--- a/a.sh\n+++ b/a.sh\n\
                 @@ -1,2 +1,2 @@\n dollars() {\n-  printf %d\n+  printf %02d\n";
    scene.resize(80, 14);
    scene.hear(Heard::Diff { title: "Changes by main".into(), patch: patch.into() });
    assert_snapshot!(scene.coloured());
    scene.assert_fits_any_terminal();
}
