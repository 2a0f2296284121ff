//! The morning after: the inbox and a schedule.

use super::screen::*;
use crate::harness::*;

#[test]
fn a_schedules_question_is_answered_and_its_branch_merged_from_the_inbox() {
    let world = World::new();
    world.model.script("Tidy", [shell("touch tidied"), say("Tidied.")]);
    let add = ["schedule", "add", "--every", "1d", "--mode", "ask", "Tidy"];
    let id = world.stell(add).run().success().stdout.trim().to_owned();
    world.stell(["schedule", "run", &id]).run().success();
    wait_until("the question", || {
        !world.stell(["inbox", "--json"]).run().success().rows().is_empty()
    });
    let screen = Screen::open(&world, "");
    screen.shows("inbox 1");

    screen.enter("/inbox");
    assert_contains(screen.shows("Question: Tidy"), "denied in ");
    screen.press("Enter");
    screen.shows(ARMED);
    screen.press("Enter");
    screen.answers("Tidied.");
    screen.assert_once("Run 1 of a schedule");

    // The run puts its worktree away after its turn has ended.
    wait_until("the run's end", || {
        let shown = world.stell(["schedule", "show", "--json", &id]).run().success().json();
        shown["runs"][0]["ended"].is_string()
    });
    assert!(!world.exists("tidied"));
    screen.enter("/inbox");
    screen.shows("Branch: Tidy");
    screen.press("Enter");
    screen.shows("Merge it");
    screen.press("Up Enter");
    screen.shows("Merged 1 file");
    assert!(world.exists("tidied"));

    screen.enter(&format!("/schedules {id}"));
    assert_contains(screen.shows("Open run 1"), "Pause it");
    screen.enter("3");
    screen.shows(&format!("Paused {id}."));
    assert_contains(world.stell(["schedule", "list"]).run().success().stdout, "paused");
}
