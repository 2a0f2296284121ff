//! Logs that are torn, damaged, or written by a later version.

use super::*;

/// Runs a turn, stops the supervisor, and rewrites the log. The script has room for another turn.
fn tamper(world: &World, rewrite: impl FnOnce(String) -> String) -> Session {
    world.model.script("work", [count("before"), say("Counted."), count("after")]);
    world.exec("work").success();
    world.stell(["stop"]).run().success();
    let session = world.session("work");
    world.write(&session.log, rewrite(world.read(&session.log)));
    session
}

fn next_turn(world: &World, session: &Session) -> Running {
    world.stell(["exec", "--session", &session.id, "go on"]).start()
}

#[test]
fn a_torn_tail_is_repaired_before_the_next_event() {
    let world = World::new();
    let session = tamper(&world, |log| log + r#"{"v":1,"seq":99,"time":"20"#);

    assert_finishes(&world, next_turn(&world, &session));

    let events = session.events();
    assert!(events.iter().zip(1..).all(|(event, seq)| event.seq == Some(seq)), "{events:#?}");
}

#[test]
fn a_turn_whose_end_was_torn_off_ends_again_without_asking_the_model() {
    let world = World::new();
    let session = tamper(&world, |log| log[..log.len() - 10].into());

    let attached = world.stell(["attach", &session.id]).run().success();

    assert_eq!(attached.stdout, "Counted.\n");
    assert_eq!(world.model.requests("work").len(), 2);
    trial::assert_log_is_whole(&session);
}

#[test]
fn damage_in_the_middle_is_reported_and_the_session_goes_on() {
    let world = World::new();
    let session = tamper(&world, |log| log.replacen(r#""type":"tool.started""#, "\0\0\0", 1));
    let damaged = world.read(&session.log);
    let line = 1 + damaged.lines().position(|line| line.contains('\0')).unwrap();

    let shown = world.stell(["log", "--json", &session.id]).run().success();
    let next = assert_finishes(&world, next_turn(&world, &session));

    for report in [&shown.stderr, &next.stderr] {
        assert_contains(report, format!("{} is damaged at line {line}", session.log.display()));
    }
    assert_eq!(shown.events().len(), damaged.lines().count() - 1);
    assert!(world.read(&session.log).starts_with(&damaged), "the log was rewritten");
}

#[test]
fn a_session_goes_on_whichever_line_is_damaged() {
    let world = World::new();
    let session = tamper(&world, |log| log);
    let whole = world.read(&session.log);
    world.model.script("", vec![say("Still here."); 4]);
    world.model.script("work", vec![say("Still here."); 4]);

    // The first line says where the session works, and the last is its tail.
    for line in whole.lines().take(whole.lines().count() - 1).skip(1) {
        eprintln!("=== damaging {line}");
        world.write(&session.log, whole.replace(line, "damage"));

        assert_eq!(next_turn(&world, &session).wait().success().stdout, "Still here.\n");

        assert_ran_once(&world, &["before"]);
        world.stell(["stop"]).run().success();
    }
}

#[test]
fn a_log_from_a_newer_version_is_refused_untouched_and_holds_up_no_other() {
    let world = World::new();
    let session = tamper(&world, |log| log + "{\"v\":999,\"place\":[1,2]}\n{\"torn");
    let before = world.read(&session.log);

    for command in ["log", "attach", "resume", "undo", "fork"] {
        assert_contains(world.stell([command, &session.id]).run().exits(1).stderr, "newer stell");
    }
    assert_contains(next_turn(&world, &session).wait().exits(1).stderr, "newer stell");

    world.exec("work anew").success();
    let listed = world.stell(["sessions", "--json"]).run().success().rows();
    assert_eq!(listed[0]["title"], "work anew");
    world.stell(["gc"]).run().success();
    assert_eq!(world.read(&session.log), before);
}
