//! Subagents in pods: what distance adds to a step, and what a thousand cost their supervisor.
//!
//! The pods are real outposts and workers, on the stand-in for a node. `STELL_BENCH_PODS` sets how
//! many there are.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::cluster::{Cluster, Relay};
use crate::harness::*;
use crate::measure::{Timed, proc_number, supervisor_peak_mib, table, wait_for_rest};
use crate::puppet::{Beat, command, words};

const ROUND_TRIPS_MS: [u64; 2] = [0, 50];
const STEPS: usize = 30;
const PODS: usize = 1000;
const STEPS_EACH: usize = 3;
/// The pods share the supervisor's cores, so they start one by one and step a few at a time.
const START_EVERY: Duration = Duration::from_millis(100);
const AT_ONCE: usize = 10;
const IDLE: Duration = Duration::from_secs(20);

pub(crate) fn run() {
    table(&["Round trip", "To the first request", "Step"]);
    for round_trip in ROUND_TRIPS_MS.map(Duration::from_millis) {
        let [start, step] = distance(round_trip);
        println!("| {round_trip:?} | {start:.1?} | {step:.1?} |");
    }
    crowd(env::var("STELL_BENCH_PODS").map_or(PODS, |count| count.parse().unwrap()));
}

/// From the parent's request to the subagent's first, and a step whose command changes a file.
fn distance(round_trip: Duration) -> [Duration; 2] {
    let world = World::new();
    let cluster = Cluster::start(&world);
    let _relay = Relay::start(&world, &cluster, round_trip);
    let model = Timed::start(&world, 1_000_000, |request| match request.step {
        0 => vec![Beat::Call("task", json!({ "prompt": "Step" })), Beat::Finish("tool_calls")],
        step @ 1..=STEPS => command(format!("echo {step} > changed")),
        _ => words("Done."),
    });
    world.exec("Delegate").success();
    assert_eq!(world.read("changed"), format!("{STEPS}\n"));
    [model.gaps(0..2), model.gaps(1..STEPS + 1)]
}

fn crowd(count: usize) {
    // The model has a connection for each.
    let most = getrlimit(Resource::RLIMIT_NOFILE).unwrap().1;
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();
    let world = World::new();
    let cluster = Cluster::start(&world);
    cluster.api().pace = START_EVERY;
    world.set("agents.max_parallel", count);
    world.set("agents.max_count", count);
    let prompts = Vec::from_iter((0..count).map(|pod| format!("<pod {pod}>")));
    world.model.script("crowd", [tasks(&prompts)]);
    // Each group has a gate before its steps, and one before its answer.
    let groups = Vec::from_iter(prompts.chunks(AT_ONCE).map(|it| (it, Gate::new(), Gate::new())));
    for (group, first, last) in &groups {
        for prompt in *group {
            let name = prompt.trim_matches(['<', '>']);
            let step = |step| shell(format!("echo {step} >>'{name}'")).held(first);
            world.model.script(prompt, (0..STEPS_EACH).map(step).chain([say("Done.").held(last)]));
        }
    }

    let pid = world.supervisor().unwrap();
    let mib = || proc_number(pid, "status", "VmRSS:") / 1024.0;
    let (empty, session) = (mib(), world.detach("crowd"));
    let starting = cpu_during(pid, || {
        // One by one, since all of them may take longer than any one wait allows.
        for made in 1..=count {
            wait_until("a pod", || {
                cluster.api().jobs.iter().filter(|it| it.pod.is_some()).count() >= made
            });
        }
        groups.iter().for_each(|(group, first, _)| first.wait_for(group.len()));
    });
    let began = Instant::now();
    let idle = cpu_during(pid, || thread::sleep(IDLE)).div_duration_f64(began.elapsed());
    let (waiting, files) = (mib(), fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count());
    let stepping = cpu_during(pid, || {
        for (group, first, last) in &groups {
            first.open();
            last.wait_for(group.len());
        }
    });
    groups.iter().for_each(|(.., last)| last.open());
    wait_for_rest(&world);

    let merged = session.all("task.ended").into_iter().filter(|it| it.text("outcome") == "merged");
    assert_eq!(merged.count(), count);
    // A pod that was lost would have had a successor.
    cluster.wait_until_empty(count);
    let (start, step) = (starting / count as u32, stepping / (count * STEPS_EACH) as u32);
    let (peak, idle) = (supervisor_peak_mib(&world), idle * 100.0);
    table(&[
        "Pods",
        "RSS before",
        "RSS",
        "Peak",
        "Open files",
        "CPU: a start",
        "A step",
        "Waiting",
    ]);
    println!(
        "| {count} | {empty:.0} MiB | {waiting:.0} MiB | {peak:.0} MiB | {files} | {start:.1?} | {step:.1?} | {idle:.1}% of a core |"
    );
}

/// The process's own, without its children's.
fn cpu_during(pid: u32, work: impl FnOnce()) -> Duration {
    let used = || {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
        // In hundredths of a second.
        Duration::from_millis(times.map(|ticks| 10 * ticks.parse::<u64>().unwrap()).sum())
    };
    let before = used();
    work();
    used() - before
}
