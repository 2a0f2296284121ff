//! A start and a step: in each tier, in a large project, and late in a long session.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::harness::*;
use crate::measure::*;
use crate::puppet::{Beat, command, words};

const STEPS: usize = 60;
/// Each is the middle of the forty steps that are measured.
const MARKS: [usize; 3] = [20, 200, 2000];

pub(crate) fn run() {
    table(&["Tier", "Files", "Cold start", "Warm start", "Step"]);
    for tier in [Tier::Full, Tier::Landlock] {
        for files in [1, 20_000].into_iter().filter(|_| can_run(tier, User::current())) {
            let world = project(tier, files);
            let [cold, warm] = starts(&world);
            println!("| {tier:?} | {files} | {cold:.1?} | {warm:.1?} | {:.1?} |", step(&world));
        }
    }
    long_session();
}

/// From starting `stell exec` to the model's first request, without and with a supervisor.
fn starts(world: &World) -> [Duration; 2] {
    let model = Timed::start(world, 1_000_000, |_| words("Done."));
    let start = || model.start_of(&mut world.stell(["exec", "Start"]));
    let pairs = (0..STARTS).map(|_| {
        let pair = (start(), start());
        world.stell(["stop"]).run().success();
        pair
    });
    let (cold, warm): (Vec<_>, Vec<_>) = pairs.unzip();
    [median(cold), median(warm)]
}

/// A step whose command changes a file.
fn step(world: &World) -> Duration {
    let model = Timed::start(world, 1_000_000, |request| match request.step {
        step @ ..STEPS => command(format!("echo {step} > changed")),
        _ => words("Done."),
    });
    world.exec("Step").success();
    model.gaps(0..STEPS)
}

/// One turn with a window of 32,000 tokens, which is compacted again and again.
fn long_session() {
    let world = World::new();
    let samples = Arc::new(Mutex::new(Vec::new()));
    let (sessions, taken) = (world.stell_home.join("sessions"), samples.clone());
    let model = Timed::start(&world, 32_000, move |request| match request.step {
        _ if request.is_aside => words("The summary. ".repeat(200)),
        step if step <= MARKS[2] + 20 => {
            if MARKS.contains(&step) {
                let folder = fs::read_dir(&sessions).unwrap().next().unwrap().unwrap().path();
                let log = fs::read_to_string(folder.join("events.jsonl")).unwrap();
                taken.lock().unwrap().push((step, log.len() as f64 / 1e6, worker_mib(&log)));
            }
            let talk = Beat::Text("Still at work. ".repeat(30));
            [talk].into_iter().chain(command(format!("seq 100; echo {step} > changed"))).collect()
        }
        _ => words("Done."),
    });
    world.detach("Long");
    wait_for_rest(&world);

    table(&["Step", "Log", "Worker's memory", "Time"]);
    for (step, log, worker) in samples.lock().unwrap().iter() {
        let time = model.gaps(step - 20..step + 20);
        println!("| {step} | {log:.1} MB | {worker:.1} MiB | {time:.1?} |");
    }
}

/// The anonymous memory of the worker that this log names.
fn worker_mib(log: &str) -> f64 {
    let started = log.lines().find(|line| line.contains("worker.started")).unwrap();
    let pid = serde_json::from_str::<Value>(started).unwrap()["data"]["pid"].as_u64().unwrap();
    proc_number(pid.try_into().unwrap(), "status", "RssAnon:") / 1024.0
}
