//! The clocks and gauges that the parts share.

use std::fs;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::harness::*;
use crate::puppet::{Beat, Heard, Puppet};

pub(crate) const STARTS: usize = 21;
/// For work that outlasts the harness's patience.
const LOOK_EVERY: Duration = Duration::from_secs(2);

/// Prints the head of a Markdown table.
pub(crate) fn table(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// A repository with this many small files, packed and on disk.
pub(crate) fn project(tier: Tier, files: usize) -> World {
    let world = World::with(tier, User::current());
    (1..files).for_each(|n| world.write(format!("src/{}/{n}.txt", n / 100), format!("{n}\n")));
    world.sh(
        "git add . && git -c gc.auto=0 commit -qm Fill --allow-empty && git repack -adq && sync",
    );
    world
}

pub(crate) fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times = Vec::from_iter(times);
    times.sort();
    times[times.len() / 2]
}

pub(crate) fn time(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// Waits, at next to no cost, until no turn runs.
pub(crate) fn wait_for_rest(world: &World) {
    while world.stell(["status", "--json"]).run().success().json()["turns"] != 0 {
        std::thread::sleep(LOOK_EVERY);
    }
}

/// The number after `name` in a file of /proc/PID, or 0 once the process has gone.
pub(crate) fn proc_number(pid: u32, file: &str, name: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let number = |line: &str| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok();
    text.lines().find_map(number).unwrap_or_default()
}

/// The most memory that the supervisor has had.
pub(crate) fn supervisor_peak_mib(world: &World) -> f64 {
    proc_number(world.supervisor().unwrap(), "status", "VmHWM:") / 1024.0
}

/// Of all the world's processes, with a page that several share counted once.
pub(crate) fn pss_mib(world: &World) -> f64 {
    let kib = world.processes().into_iter().map(|it| proc_number(it.pid, "smaps_rollup", "Pss:"));
    kib.sum::<f64>() / 1024.0
}

/// A model that notes when each request for a step arrives.
pub(crate) struct Timed {
    pub(crate) arrivals: Arc<Mutex<Vec<Instant>>>,
    pub(crate) puppet: Puppet,
}

impl Timed {
    pub(crate) fn start(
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
        Self { arrivals, puppet }
    }

    /// The median time from one of these steps' requests to the next.
    pub(crate) fn gaps(&self, steps: Range<usize>) -> Duration {
        median(self.arrivals.lock().unwrap()[steps].windows(2).map(|pair| pair[1] - pair[0]))
    }

    /// From starting a command to the last request that it has led to.
    pub(crate) fn start_of(&self, command: &mut std::process::Command) -> Duration {
        let began = Instant::now();
        command.run().success();
        *self.arrivals.lock().unwrap().last().unwrap() - began
    }
}
