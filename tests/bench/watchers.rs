//! A run that many clients follow, and a supervisor with nothing to do.

use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::Signal;

use crate::harness::*;
use crate::measure::*;
use crate::puppet::{command, words};

const STEPS: usize = 100;
const IDLE: Duration = Duration::from_secs(10);

pub(crate) fn run() {
    table(&["Watchers", "Step", "Supervisor's peak"]);
    [0, 5, 50].into_iter().for_each(watched);
    idle();
}

/// Each watcher is a process of its own, which competes with the run for the processor.
fn watched(count: usize) {
    let world = World::new();
    let model = Timed::start(&world, 1_000_000, |request| match request.step {
        step @ 1..=STEPS => command(format!("echo {step} > changed")),
        _ => words("Done."),
    });
    world.exec("Begin").success();
    let id = world.session("Begin").id;
    let watch = |_| world.stell(["log", &id, "--json", "--follow"]).start();
    let watchers = Vec::from_iter((0..count).map(watch));
    let have_seen = |turns: usize| {
        let ends = |watcher: &Running| watcher.stdout().matches("turn.completed").count();
        wait_until("the watchers", || watchers.iter().all(|it| ends(it) == turns));
    };
    have_seen(1);

    world.stell(["exec", "--session", &id, "Work"]).run().success();

    have_seen(2);
    let (step, peak) = (model.gaps(1..STEPS), supervisor_peak_mib(&world));
    println!("| {count} | {step:.1?} | {peak:.0} MiB |");
    for watcher in watchers {
        signal(watcher.pid(), Signal::SIGTERM);
        drop(watcher.wait());
    }
}

fn idle() {
    let world = World::new();
    world.model.script("Work", [shell("echo 1 > changed")]);
    world.exec("Work").success();
    let pid = world.supervisor().unwrap();
    let wakings = || -> f64 {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        let files = threads.map(|it| format!("task/{}/status", it.file_name().display()));
        files.map(|file| proc_number(pid, &file, "voluntary_ctxt_switches:")).sum()
    };
    // Spare threads leave after ten seconds.
    thread::sleep(IDLE + IDLE / 5);
    let before = wakings();
    thread::sleep(IDLE);
    table(&["Idle for", "Wakings", "PSS"]);
    println!("| {IDLE:?} | {} | {:.1} MiB |", wakings() - before, pss_mib(&world));
}
