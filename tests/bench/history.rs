//! What a long past costs: many sessions, and one of many events.

use std::fs;

use crate::harness::*;
use crate::measure::*;
use crate::puppet::{Beat, command, words};

const RUNS: usize = 5;
const CALLS_A_STEP: usize = 20;
/// A call of `write_file` leaves at least as many.
const EVENTS_A_CALL: usize = 5;

pub(crate) fn run() {
    table(&[
        "Sessions",
        "Cold start",
        "Listing all",
        "First search",
        "Search",
        "Supervisor's peak",
    ]);
    [1_000, 10_000].into_iter().for_each(sessions);
    table(&["Events", "Log", "Cold start of its next turn", "Supervisor's peak"]);
    [10_000, 100_000].into_iter().for_each(events);
}

/// Copies of one real session, each with words of its own.
fn sessions(count: usize) {
    let world = World::new();
    let model = Timed::start(&world, 1_000_000, |request| match request.step {
        step @ ..3 => command(format!("echo {step}")),
        _ => words("Done."),
    });
    world.exec("Look at PLACE").success();
    world.stell(["stop"]).run().success();
    let first = world.session("Look at PLACE");
    let log = world.read(&first.log);
    for n in 1..count {
        let id = format!("{n:012x}");
        let copy = log.replace(&first.id, &id).replace("PLACE", &format!("place{n}x"));
        world.write(world.session_by_id(&id).log, copy);
    }

    let rows = |search: &[&str], expected: usize| {
        let mut printed = None;
        let mut list = world.stell(["sessions", "--json"]);
        let took = time(|| printed = Some(list.args(search).run().success()));
        assert_eq!(printed.unwrap().rows().len(), expected);
        took
    };
    let list = median((0..RUNS).map(|_| rows(&[], count)));
    let searches = [(); RUNS].map(|()| rows(&["--search", "place77x"], 1));
    let peak = supervisor_peak_mib(&world);
    let start = median((0..RUNS).map(|_| {
        world.stell(["stop"]).run().success();
        model.start_of(&mut world.stell(["exec", "Start"]))
    }));
    let (first, later) = (searches[0], median(searches));
    println!("| {count} | {start:.0?} | {list:.0?} | {first:.0?} | {later:.0?} | {peak:.0} MiB |");
}

fn events(count: usize) {
    let world = World::new();
    let model = Timed::start(&world, 32_000, move |request| match request.step {
        _ if request.is_aside => words("The summary. ".repeat(200)),
        step if step < count / CALLS_A_STEP / EVENTS_A_CALL => {
            let write = |n| {
                let file = json!({ "path": format!("{n}.txt"), "content": format!("{step}\n") });
                Beat::Call("write_file", file)
            };
            (0..CALLS_A_STEP).map(write).chain([Beat::Finish("tool_calls")]).collect()
        }
        _ => words("Done."),
    });
    let session = world.detach("Long");
    wait_for_rest(&world);
    session.only("turn.completed");

    let start = median((0..RUNS).map(|_| {
        world.stell(["stop"]).run().success();
        model.start_of(&mut world.stell(["exec", "--session", &session.id, "Go on"]))
    }));
    let (events, bytes) = (session.events().len(), fs::metadata(&session.log).unwrap().len());
    let peak = supervisor_peak_mib(&world);
    println!("| {events} | {:.1} MB | {start:.0?} | {peak:.0} MiB |", bytes as f64 / 1e6);
}
