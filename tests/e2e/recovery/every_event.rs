//! The supervisor crashes after each event in turn, even between those of one write.

use super::trial::{self, PROMPT};
use super::victim::assert_no_process_is_left;
use crate::harness::*;

/// The crashes of a trial are dealt out among this many tests.
const SHARES: usize = 4;
/// A session's first three events hold its prompt.
const PROMPT_SEQ: usize = 3;

/// Starts a supervisor that exits right after writing its `nth` event.
fn doomed_supervisor(world: &World, nth: usize) -> Running {
    let serve = world.stell(["serve"]).env("STELL_CRASH_AFTER_EVENT", nth.to_string()).start();
    wait_until("the supervisor to listen", || serve.stderr().contains("listening"));
    serve
}

/// Has `attempt` crash after each of `events`, up to the first that the run never writes.
fn crash_after_each(
    events: impl Iterator<Item = usize>,
    at_least: usize,
    attempt: impl Fn(&World, usize) -> Running,
) {
    for nth in events {
        eprintln!("=== crashing after event {nth}");
        let world = World::new();
        let supervisor = attempt(&world, nth);
        if Process::find(supervisor.pid()).is_some() {
            assert!(nth > at_least, "no crash after event {nth}: that needs debug assertions");
            return;
        }
        supervisor.wait().exits(137);
    }
}

fn crash_a_trial(share: usize, every: usize, prepare: fn(&World), assert_sound: fn(&World)) {
    let every = if std::env::var_os("STELL_TEST_EVERY_EVENT").is_some() { 1 } else { every };
    crash_after_each((PROMPT_SEQ + share * every..).step_by(SHARES * every), 60, |world, nth| {
        prepare(world);
        let supervisor = doomed_supervisor(world, nth);

        let mut client = world.stell(["exec", "--json", PROMPT]).run();
        if client.code != Some(0) {
            let never_acknowledged = client.exits(1);
            assert_eq!(never_acknowledged.events(), []);
            client = world.stell(["attach", "--json", &world.session(PROMPT).id]).run();
        }

        let seen = client.success().events();
        assert_sound(world);
        for session in world.sessions() {
            // `attach` begins with the turn, at the second event.
            let counts = |event: &&Event| event.session == session.id && event.seq > Some(1);
            let [seen, logged] = [&seen, &session.events()]
                .map(|events| events.iter().filter(counts).cloned().collect::<Vec<_>>());
            assert_eq!(seen, logged, "the client did not see just what is in the log");
        }
        supervisor
    });
}

/// Deals the crashes of a trial out among four tests. A long trial crashes only after every few
/// events, unless `STELL_TEST_EVERY_EVENT` is set.
macro_rules! crash_in_shares {
    ($name:ident, $trial:ident, every $every:literal) => {
        mod $name {
            use crate::recovery::$trial::{assert_sound, prepare};

            const EVERY: usize = $every;

            crash_in_shares!(first 0, second 1, third 2, fourth 3);
        }
    };
    ($($name:ident $share:literal),*) => {$(
        #[test]
        fn $name() {
            super::crash_a_trial($share, EVERY, prepare, assert_sound);
        }
    )*};
}

crash_in_shares!(a_run_with_subagents_is_sound_after_a_crash_at_any_event, trial, every 1);
crash_in_shares!(a_checked_graph_is_sound_after_a_crash_at_any_event, graph_trial, every 5);
crash_in_shares!(a_team_is_sound_after_a_crash_at_any_event, team_trial, every 5);

#[test]
fn a_crash_before_the_prompt_is_logged_is_an_error_and_starts_nothing() {
    for nth in 1..PROMPT_SEQ {
        let world = World::new();
        world.model.script("work", [say("Done.")]);
        let supervisor = doomed_supervisor(&world, nth);

        world.exec("work").exits(1);

        supervisor.wait().exits(137);
        let stub = world.sessions().remove(0);
        world.stell(["attach", &stub.id]).run().exits(1);
        assert_eq!(stub.all("model.requested"), []);
        world.stell(["exec", "--session", &stub.id, "work"]).run().success();
    }
}

fn crash_an_undo(flags: &[&str], prompts_left: usize) {
    const FILES: &str = "grep -r '' . --exclude-dir=.git | sort";
    crash_after_each(1.., 2, |world, nth| {
        let change = shell("mkdir new; echo a >new/a; echo b >b; echo more >>README.md");
        world.model.script("work", [change, say("Done."), say("Done again.")]);
        world.exec("work").success();
        world.stell(["stop"]).run().success();
        world.write("mine", "mine\n");
        let (session, done) = (world.session("work"), world.sh(FILES));
        let supervisor = doomed_supervisor(world, nth);
        let undo = || world.stell(["undo", &session.id]).args(flags).run();

        let has_failed = undo().code != Some(0);

        if session.all("restore.started").is_empty() {
            assert!(has_failed);
            assert_eq!(world.sh(FILES), done, "files have changed that the log knows nothing of");
            undo().success();
        }
        world.stell(["sessions"]).run().success();
        let is_the_end = |point: &Event| point.data["cause"] == "restore";
        wait_until("the undo's end", || session.all("checkpoint.created").iter().any(is_the_end));
        assert_no_process_is_left(world);
        assert_eq!(world.sh(FILES), "./README.md:# A project\n./mine:mine\n");
        session.only("restore.started");
        trial::assert_log_is_whole(&session);

        if Process::find(supervisor.pid()).is_none() {
            world.stell(["exec", "--session", &session.id, "work on"]).run().success();
            let heard = world.model.requests("work").pop().unwrap().texts("user").join("\n");
            assert_eq!(heard.matches("work").count(), prompts_left + 1, "{heard}");
            assert_eq!(heard.contains("no longer match"), prompts_left > 0, "{heard}");
        }
        supervisor
    });
}

#[test]
fn an_undo_is_finished_or_not_begun_after_a_crash_at_any_event() {
    crash_an_undo(&[], 0);
}

#[test]
fn an_undo_of_the_files_alone_is_finished_or_not_begun_after_a_crash_at_any_event() {
    crash_an_undo(&["--files-only"], 1);
}
