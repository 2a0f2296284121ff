//! A hundred subagents at once: how long they take, and how much memory.

use std::thread;
use std::time::{Duration, Instant};

use crate::harness::*;
use crate::measure::{pss_mib, table};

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
    let mut peak = pss_mib(&world);
    all_have_started.open();
    let is_an_end = |event: &Event| matches!(&*event.kind, "turn.completed" | "turn.failed");
    while !session.events().iter().any(is_an_end) {
        peak = peak.max(pss_mib(&world));
        thread::sleep(SAMPLE_EVERY);
    }
    let time = began.elapsed();

    session.only("turn.completed");
    let merged = session.all("task.ended").into_iter().filter(|it| it.text("outcome") == "merged");
    assert_eq!(merged.count(), AGENTS);
    let lines: String = (1..=STEPS).map(|step| format!("{step}\n")).collect();
    (0..AGENTS).for_each(|agent| assert_eq!(world.read(format!("agent-{agent}")), lines));
    table(&["Subagents", "Steps each", "Time", "Peak PSS"]);
    println!("| {AGENTS} | {STEPS} | {time:.1?} | {peak:.0} MiB |");
}
