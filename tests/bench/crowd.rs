//! A hundred subagents at once: how long they take, and how much memory.

use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::harness::*;

const AGENTS: usize = 100;
const STEPS: usize = 10;
const SAMPLE_EVERY: Duration = Duration::from_millis(250);

pub(crate) fn run() {
    let (world, all_have_started) = (World::new(), Gate::new());
    world.set("agents.max_parallel", AGENTS);
    let prompts: Vec<_> = (0..AGENTS).map(|agent| format!("<{agent}>")).collect();
    world.model.script("crowd", [tasks(&prompts)]);
    for (agent, prompt) in prompts.iter().enumerate() {
        let step = |step| shell(format!("echo {step} >>agent-{agent}")).held(&all_have_started);
        world.model.script(prompt, (1..=STEPS).map(step));
    }

    let began = Instant::now();
    let session = world.detach("crowd");
    all_have_started.wait_for(AGENTS);
    let mut peak_kib = pss_kib(&world);
    all_have_started.open();
    let is_an_end = |event: &Event| matches!(&*event.kind, "turn.completed" | "turn.failed");
    while !session.events().iter().any(is_an_end) {
        peak_kib = peak_kib.max(pss_kib(&world));
        thread::sleep(SAMPLE_EVERY);
    }
    let time = began.elapsed();

    session.only("turn.completed");
    let merged = session.all("task.ended").into_iter().filter(|it| it.text("outcome") == "merged");
    assert_eq!(merged.count(), AGENTS);
    let lines: String = (1..=STEPS).map(|step| format!("{step}\n")).collect();
    (0..AGENTS).for_each(|agent| assert_eq!(world.read(format!("agent-{agent}")), lines));
    println!("\n| Subagents | Steps each | Time | Peak PSS |\n|---|---|---|---|");
    println!("| {AGENTS} | {STEPS} | {time:.1?} | {:.0} MiB |", peak_kib as f64 / 1024.0);
}

/// Of all the world's processes, with a page that several share counted once.
fn pss_kib(world: &World) -> u64 {
    let pss = |process: &Process| {
        let totals = fs::read_to_string(format!("/proc/{}/smaps_rollup", process.pid)).ok()?;
        let line = totals.lines().find_map(|line| line.strip_prefix("Pss:"))?;
        line.trim().trim_end_matches(" kB").parse::<u64>().ok()
    };
    world.processes().iter().filter_map(pss).sum()
}
