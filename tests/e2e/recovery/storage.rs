//! A disk that fills up, and an index that another program has locked.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use super::victim::assert_no_process_is_left;
use super::*;

/// Starts a supervisor from a shell script, which gets the executable as `$0`.
fn serve_from(world: &World, shell: &[&str], script: &str) -> Running {
    let mut command = world.command(shell[0]);
    let serve = command.args(&shell[1..]).args(["-ec", script]).arg(world.root().join("stell"));
    let serve = serve.start();
    wait_until("the supervisor to listen", || serve.stderr().contains("listening"));
    serve
}

/// Fills the disk that holds one folder of `STELL_HOME` in mid-turn, and frees it once the client
/// has ended.
fn fill_the_disk_of(folder: &str, world: &World) -> Finished {
    let mount = format!("mkdir ~/.stell/{folder}; mount -t tmpfs -o size=4m tmpfs $_");
    let in_private = ["unshare", "--map-root-user", "--mount", "bash"];
    let serve = serve_from(world, &in_private, &format!("{mount}; exec $0 serve"));
    let as_it_sees = format!("/proc/{}/root{}", serve.pid(), world.stell_home.display());
    let ballast = PathBuf::from(as_it_sees).join(folder).join("ballast");
    // More than the last page of the log has room for.
    let (gate, words) = (Gate::new(), say("word ".repeat(2000)));
    let reply = words.and(shell("echo ran >>after; seq 1000 >numbers")).held(&gate);
    world.model.script("work", [count("before"), reply]);
    let client = world.stell(["exec", "work"]).start();
    gate.wait_for(1);

    let filled = io::copy(&mut io::repeat(0), &mut File::create(&ballast).unwrap());
    assert_eq!(filled.unwrap_err().kind(), ErrorKind::StorageFull);
    gate.open();

    let ended = client.wait();
    assert_no_process_is_left(world);
    fs::remove_file(ballast).unwrap();
    assert_finishes(world, world.stell(["resume"]).start());
    ended
}

#[test]
fn a_full_disk_stops_the_run_and_resume_finishes_it() {
    if can_run(Tier::Full, User::current()) {
        let failure = fill_the_disk_of("sessions", &World::new()).exits(1).stderr;

        assert_contains(&failure, "No space left");
        assert_contains(&failure, "stell resume");
    }
}

#[test]
fn a_disk_with_no_room_for_checkpoints_is_reported() {
    if can_run(Tier::Full, User::current()) {
        let report = fill_the_disk_of("projects", &World::new()).printed().stderr;

        assert_contains(&report, "No space left");
    }
}

#[test]
fn a_command_whose_result_cannot_be_logged_is_not_run_again() {
    let world = World::new();
    let serve = serve_from(&world, &["sh"], "trap '' XFSZ; exec $0 serve");
    let long = shell(format!("echo ran >>during; {SLEEPER} & {UNTIL_GO}"));
    world.model.script("work", [count("before"), long, count("after")]);
    let client = world.stell(["exec", "work"]).start();
    wait_for_sleepers(&world, 1);
    let session = world.session("work");
    let limit = |bytes: &str| world.sh(format!("prlimit --pid {} --fsize={bytes}:", serve.pid()));
    let log = world.read(&session.log);

    limit(&(log.len() + 10).to_string());
    world.write("go", "");

    assert_contains(client.wait().exits(1).stderr, "stell resume");
    assert_no_process_is_left(&world);
    assert_eq!(world.read(&session.log), log, "half an event is left");
    assert!(!world.exists("after"));

    limit("unlimited");
    assert_finishes(&world, world.stell(["resume"]).start());

    assert_ran_once(&world, &["during"]);
    assert_contains(world.model.told("work", 1), "interrupted");
    trial::assert_log_is_whole(&session);
}

/// Holds the index as a writer does: SQLite's lock for that is one byte of the `-shm` file.
fn lock_the_index(world: &World) -> File {
    let file = File::options().write(true).open(world.stell_home.join("index.db-shm")).unwrap();
    let (l_type, l_whence) = (libc::F_WRLCK as _, libc::SEEK_SET as _);
    let byte = libc::flock { l_type, l_whence, l_start: 120, l_len: 1, l_pid: 0 };
    fcntl(&file, FcntlArg::F_OFD_SETLKW(&byte)).unwrap();
    file
}

#[test]
fn a_locked_index_holds_up_no_turn_and_is_waited_for() {
    let world = World::new();
    world.model.script("work", [say("Done.")]);
    world.exec("work first").success();
    world.stell(["sessions"]).run().success();
    let lock = lock_the_index(&world);

    world.exec("work second").success();
    let listing = world.stell(["sessions", "--json"]).start();
    world.exec("work third").success();

    assert_eq!(listing.stdout() + &listing.stderr(), "", "the listing has not waited");
    drop(lock);
    assert_contains(listing.wait().success().stdout, "work second");
    assert_eq!(world.stell(["sessions", "--json"]).run().success().rows().len(), 3);
}
