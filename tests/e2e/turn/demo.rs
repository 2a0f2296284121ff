//! `stell demo`, which must work before anything is set up.

use std::fs;

use crate::harness::*;

#[test]
fn the_demo_needs_no_settings_or_key_and_leaves_nothing_behind() {
    let world = World::new();
    let temp = world.root().join("tmp");
    fs::create_dir(&temp).unwrap();
    fs::remove_dir_all(&world.stell_home).unwrap();

    let mut demo = world.stell(["demo", "--json"]);
    let run = demo.env_remove(KEY_VARIABLE).env("TMPDIR", &temp).run().success();

    assert_contains(&run.stderr, "only the model is scripted");
    assert_contains(&run.stderr, "The kernel refused it");
    let events = run.events();
    let ended = events.iter().filter(|event| event.kind == "task.ended");
    let ends = Vec::from_iter(ended.map(|task| (task.text("outcome"), task.text("verdict"))));
    assert_eq!(ends, [("merged", "pass"); 3]);
    for line in ["waits for money, slug", "[money] FAIL", "[money] sent back for a repair"] {
        assert_contains(&run.stderr, line);
    }

    assert!(!world.exists(events[0].text("workspace")));
    assert!(!world.exists(&world.stell_home));
    assert_eq!(fs::read_dir(&temp).unwrap().count(), 0);
    wait_until("the end of the demo's processes", || world.processes().is_empty());
}
