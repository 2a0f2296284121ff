//! What waits across projects, and what is refused before it could fail at night.

use super::*;

#[test]
fn a_failed_run_and_a_memory_candidate_are_seen_from_elsewhere_until_they_are_dealt_with() {
    let mut world = World::new();
    let remember = call("remember", json!({ "text": "The tests need the flag --slow." }));
    world.model.script("learn", [remember, error(400), say("Never said.")]);
    let id = Added::new(&world, "schedule", &["--cron", "@yearly", "learn"]).id;
    world.project = world.home.join("another project");
    world.write("README.md", "");

    world.stell(["schedule", "run", &id]).run().success();

    let failed = wait_for("a failed run", || in_inbox(&world, "schedule").pop());
    assert_contains(text(&failed["detail"]), "a scripted failure");
    let candidates = in_inbox(&world, "memory");
    assert_eq!(candidates.len(), 1);
    assert_contains(text(&candidates[0]["directory"]), "my project");
    deal_with(&world, &failed, "resume");
    deal_with(&world, &candidates[0], "accept");
    assert_contains(world.stell(["inbox"]).run().success().stderr, "Nothing waits");
}

#[test]
fn what_could_never_run_is_refused_and_a_newer_file_is_left_as_it_is() {
    let world = World::new();
    let (newer, elsewhere) =
        (world.stell_home.join("goals/0000abcd.json"), world.home.join("plain"));
    world.write(&newer, r#"{"v":2}"#);
    world.write(elsewhere.join("file"), "");

    for (line, cause) in [
        ("schedule add tidy", "--cron"),
        ("schedule add tidy --every 0s", "whole seconds"),
        ("schedule add tidy --cron nightly", "cannot read the cron expression"),
        ("schedule add tidy --at 03:00 --tz Mars/Olympus", "no time zone"),
        ("schedule add tidy --every 1h --model nobody/model", "nobody"),
        ("schedule add tidy --every 1h -C ../plain", "--in-place"),
        ("schedule add --every 1h --workflow missing", "no workflow"),
        ("goal add mend", "--verify"),
        ("goal add mend --verify true --max-cost 1", "needs the prices"),
    ] {
        assert_contains(world.stell(line.split(' ')).run().exits(2).stderr, cause);
    }

    let line = "schedule add tidy --at 03:00 --tz Asia/Tokyo -C ../plain --in-place --json";
    let added = world.stell(line.split(' ')).run().success().json();
    assert_contains(text(&added["schedule"]["next"]), "T18:00:00");
    assert_eq!([&added["outlook"]["restarts"], &added["outlook"]["keeps_key"]], [false; 2]);
    assert_contains(world.stell(["schedule"]).run().success().stdout, "03:00:00 JST");

    world.stell(["service", "install"]).run().success();
    // As `systemctl --user enable` does.
    world.sh("cd ~/.config/systemd/user && mkdir default.target.wants && ln -s ../stell.service default.target.wants");
    log_in(&world);
    let outlook = &world.stell(line.split(' ')).run().success().json()["outlook"];
    assert_eq!([&outlook["restarts"], &outlook["keeps_key"]], [true; 2]);

    let listed = world.stell(["goal", "list"]).run().success();
    assert_contains(&listed.stderr, "a newer stell");
    assert_lacks(&listed.stderr, "There are no");
    assert_eq!(world.read(&newer), r#"{"v":2}"#);
}
