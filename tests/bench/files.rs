//! A subagent's worktree and its merge, as the project grows.

use crate::harness::*;
use crate::measure::*;
use crate::puppet::{Beat, command, words};

const TASKS: usize = 5;

pub(crate) fn run() {
    table(&["Files", "A worktree's start", "A merge", "Supervisor's peak"]);
    for files in [5_000, 50_000] {
        let world = project(Tier::Auto, files);
        // The parent and its child take turns: a task, a command, an answer.
        let model = Timed::start(&world, 1_000_000, |request| match request.step {
            step if step == 3 * TASKS || step % 3 == 2 => words("Done."),
            step if step % 3 == 1 => command(format!("echo {step} > changed")),
            step => {
                let task = Beat::Call("task", json!({ "prompt": format!("Task {step}") }));
                vec![task, Beat::Finish("tool_calls")]
            }
        });
        world.detach("Delegate");
        wait_for_rest(&world);
        assert_eq!(world.read("changed"), format!("{}\n", 3 * TASKS - 2));

        let after = |step| median((0..TASKS).map(|n| model.gaps(3 * n + step..3 * n + step + 2)));
        let peak = supervisor_peak_mib(&world);
        println!("| {files} | {:.1?} | {:.1?} | {peak:.0} MiB |", after(0), after(2));
    }
}
