//! A turn whose supervisor has gone, and what the next one needs to go on with it.

use super::victim::assert_no_process_is_left;
use super::*;

/// Leaves a detached turn at its pause, with no supervisor.
fn orphan_a_turn(world: &World) -> Session {
    let gate = script_with_a_pause(world);
    let session = world.detach("work");
    gate.wait_for(1);
    kill(world.supervisor().unwrap());
    gate.open();
    session
}

/// Starts a supervisor from a shell without the key, and waits until it has found the key missing.
fn recover_without_the_key(world: &World, session: &Session) -> Event {
    world.stell(["sessions"]).env_remove(KEY_VARIABLE).run().success();
    session.wait_for("model.waiting")
}

fn need_no_key(world: &World) {
    world.sh("sed -i /api_key_env/d ~/.stell/config.toml");
}

#[test]
fn a_detached_turn_goes_on_when_any_client_starts_a_supervisor() {
    let world = World::new();
    need_no_key(&world);
    let session = orphan_a_turn(&world);

    world.stell(["sessions"]).current_dir("/").run().success();

    session.wait_for("turn.completed");
    assert_ran_once(&world, &["before", "after"]);
}

#[test]
fn a_turn_is_recovered_without_the_index() {
    let world = World::new();
    need_no_key(&world);
    let session = orphan_a_turn(&world);
    world.sh("rm ~/.stell/index.db*");

    world.stell(["ps"]).run().success();

    session.wait_for("turn.completed");
    assert_ran_once(&world, &["before", "after"]);
}

#[test]
fn a_recovered_turn_waits_for_a_client_that_has_its_key() {
    let world = World::new();
    let session = orphan_a_turn(&world);

    let waiting = recover_without_the_key(&world, &session);

    assert_contains(waiting.text("reason"), KEY_VARIABLE);
    assert_contains(waiting.text("reason"), format!("stell attach {}", session.id));
    assert_eq!(world.model.requests("work").len(), 2);

    let attach = world.stell(["attach", &session.id]).env(KEY_VARIABLE, "sk-lent").start();

    assert_finishes(&world, attach);
    assert_eq!(world.model.requests("work").pop().unwrap().key.unwrap(), "sk-lent");
}

#[test]
fn a_turn_that_waits_for_its_key_can_be_cancelled_without_it() {
    let world = World::new();
    let session = orphan_a_turn(&world);
    recover_without_the_key(&world, &session);

    world.stell(["cancel", &session.id]).env_remove(KEY_VARIABLE).run().success();

    assert_eq!(session.only("turn.failed").text("cause"), "cancelled");
    world.stell(["attach", &session.id]).run().exits(130);
    assert!(!world.exists("after"));
}

#[test]
fn a_turn_that_is_stopped_in_a_command_is_resumed_after_it() {
    let world = World::new();
    let long = shell(format!("echo ran >>during; setsid {SLEEPER} & {SLEEPER}"));
    world.model.script("work", [count("before"), long, count("after")]);
    let session = world.detach("work");
    wait_for_sleepers(&world, 2);

    world.stell(["stop"]).run().success();

    wait_until("every process to end", || world.processes().is_empty());
    assert_eq!(session.all("turn.failed"), []);

    assert_finishes(&world, world.stell(["resume"]).start());

    assert_ran_once(&world, &["during"]);
    assert_contains(world.model.told("work", 1), "interrupted");
    assert_no_process_is_left(&world);
}

#[test]
fn a_turn_whose_workspace_has_gone_goes_on_nowhere_else() {
    let world = World::new();
    let session = orphan_a_turn(&world);
    world.sh("mkdir ~/elsewhere; mv \"$PWD\" ~/moved");
    let from_elsewhere = |arguments: &[&str]| {
        world.stell(arguments.iter().copied()).current_dir(world.home.join("elsewhere")).start()
    };

    for arguments in [
        &["attach", &session.id][..],
        &["resume", &session.id],
        &["exec", "--session", &session.id, "go on"],
    ] {
        let refusal = from_elsewhere(arguments).wait().exits(1).stderr;
        assert_contains(&refusal, world.project.to_str().unwrap());
        assert_contains(&refusal, "gone");
    }

    assert!(!world.project.exists());
    assert!(!files_under(&world.home).iter().any(|file| file.ends_with("after")));

    std::fs::rename(world.home.join("moved"), &world.project).unwrap();
    assert_finishes(&world, from_elsewhere(&["resume", &session.id]));
}

#[test]
fn a_turn_is_cancelled_although_the_settings_are_broken_and_its_subagents_work_stays() {
    let (world, gate) = (World::new(), Gate::new());
    world.model.script("work", [task("child")]);
    world.model.script("child", [count("half"), say("Never sent.").held(&gate)]);
    let session = world.detach("work");
    gate.wait_for(1);
    kill(world.supervisor().unwrap());
    let settings = world.read(world.settings_file());
    world.write(world.settings_file(), "mode = ");

    assert_eq!(world.stell(["cancel", &session.id]).run().success().stdout, "Cancelled.\n");

    let child = world.session("child");
    for session in [&session, &child] {
        assert_eq!(session.only("turn.failed").text("cause"), "cancelled");
        session.only("worker.started");
    }
    assert!(world.exists(format!("{}/half", session.only("task.ended").text("worktree"))));
    world.write(world.settings_file(), settings);
    world.stell(["merge", &child.id]).run().success();
    assert_ran_once(&world, &["half"]);
}
