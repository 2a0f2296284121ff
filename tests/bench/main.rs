//! What stell itself costs, against a model that answers at once: `cargo bench`.

#![cfg(test)]

#[expect(dead_code, unused_imports, unused_macros, reason = "the benchmark needs only part of it")]
#[path = "../e2e/harness/mod.rs"]
mod harness;
#[expect(dead_code, reason = "the benchmark needs only part of it")]
#[path = "../e2e/context/puppet.rs"]
mod puppet;

mod crowd;
mod extensions;
mod tui;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use self::harness::*;
use self::puppet::{Beat, Heard, Puppet, command, words};

const STARTS: usize = 21;
const STEPS: usize = 60;
const LONG_STEPS: usize = 2000;

fn main() {
    println!("| Tier | Files | Cold start | Warm start | Step |\n|---|---|---|---|---|");
    for tier in [Tier::Full, Tier::Landlock] {
        for files in [1, 20_000].into_iter().filter(|_| can_run(tier, User::current())) {
            let world = project(tier, files);
            let [cold, warm] = starts(&world);
            println!("| {tier:?} | {files} | {cold:.1?} | {warm:.1?} | {:.1?} |", step(&world));
        }
    }
    long_session();
    crowd::run();
    extensions::run();
    tui::run();
}

fn project(tier: Tier, files: usize) -> World {
    let world = World::with(tier, User::current());
    (1..files).for_each(|n| world.write(format!("src/{}/{n}.txt", n / 100), format!("{n}\n")));
    world.sh(
        "git add . && git -c gc.auto=0 commit -qm Fill --allow-empty && git repack -adq && sync",
    );
    world
}

fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

/// A model that notes when each request for a step arrives.
struct Timed {
    arrivals: Arc<Mutex<Vec<Instant>>>,
    _puppet: Puppet,
}

impl Timed {
    fn start(
        world: &World,
        window: usize,
        play: impl Fn(&Heard) -> Vec<Beat> + Send + Sync + 'static,
    ) -> Self {
        let arrivals = Arc::<Mutex<Vec<_>>>::default();
        let noted = arrivals.clone();
        let puppet = Puppet::start(world, (window, true), move |request| {
            noted.lock().unwrap().extend((!request.is_aside).then(Instant::now));
            play(request)
        });
        Self { arrivals, _puppet: puppet }
    }

    /// The median time from one of these steps' requests to the next.
    fn gaps(&self, steps: Range<usize>) -> Duration {
        median(self.arrivals.lock().unwrap()[steps].windows(2).map(|pair| pair[1] - pair[0]))
    }
}

/// From starting `stell exec` to the model's first request, without and with a supervisor.
fn starts(world: &World) -> [Duration; 2] {
    let model = Timed::start(world, 1_000_000, |_| words("Done."));
    let start = || {
        let began = Instant::now();
        world.exec("Start").success();
        *model.arrivals.lock().unwrap().last().unwrap() - began
    };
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
        step @ ..=LONG_STEPS => {
            if step > 0 && step % (LONG_STEPS / 4) == 0 {
                taken.lock().unwrap().push((step, sample(&sessions)));
            }
            let talk = Beat::Text("Still at work. ".repeat(30));
            [talk].into_iter().chain(command(format!("seq 100; echo {step} > changed"))).collect()
        }
        _ => words("Done."),
    });
    let session = world.detach("Long");
    while session.all("turn.completed").is_empty() && session.all("turn.failed").is_empty() {
        std::thread::sleep(Duration::from_secs(10));
    }

    println!("\n| Steps | Log | Worker's memory | Step |\n|---|---|---|---|");
    for (step, (log_bytes, worker_kib)) in samples.lock().unwrap().iter() {
        let time = model.gaps(step - LONG_STEPS / 4..*step);
        println!(
            "| {step} | {:.1} MB | {:.1} MiB | {time:.1?} |",
            *log_bytes as f64 / 1e6,
            *worker_kib as f64 / 1024.0
        );
    }
}

/// The size of the only log in bytes, and its worker's anonymous memory in KiB.
fn sample(sessions: &Path) -> (usize, u64) {
    let folder = fs::read_dir(sessions).unwrap().next().unwrap().unwrap().path();
    let log = fs::read_to_string(folder.join("events.jsonl")).unwrap();
    let started = log.lines().find(|line| line.contains("worker.started")).unwrap();
    let pid = &serde_json::from_str::<Value>(started).unwrap()["data"]["pid"];
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let memory = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    (log.len(), memory.trim().trim_end_matches(" kB").parse().unwrap())
}
