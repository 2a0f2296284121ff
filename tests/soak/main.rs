//! The soak: `kill -9` of stell's processes at random moments of runs with subagents, checked graphs and teams, each of which
//! must still end soundly.
//!
//! `cargo test --test soak -- [KILLS] [SEED]` makes 1,000 kills by default. The seed fixes each
//! run's trial, tier, victims and moments, but not how the kernel schedules them.

#![cfg(test)]

#[path = "../e2e/recovery/graph_trial.rs"]
mod graph_trial;
#[expect(dead_code, unused_imports, unused_macros, reason = "the soak needs only part of it")]
#[path = "../e2e/harness/mod.rs"]
mod harness;
mod plan;
#[path = "../e2e/recovery/team_trial.rs"]
mod team_trial;
#[path = "../e2e/recovery/trial.rs"]
mod trial;
#[path = "../e2e/recovery/victim.rs"]
mod victim;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::{env, thread};

use nix::sys::signal::Signal;
use rand::SeedableRng;
use rand::rngs::StdRng;

use self::harness::*;
use self::plan::{Blow, Plan};
use self::victim::Victim;

const DEFAULT_KILLS: u64 = 1000;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = env::args().skip(1).map(|word| word.parse()).collect();
    let (wanted, seed) = match numbers.as_deref() {
        Ok([]) => (DEFAULT_KILLS, rand::random()),
        Ok(&[kills]) => (kills, rand::random()),
        Ok(&[kills, seed]) => (kills, seed),
        _ => {
            eprintln!("usage: cargo test --test soak -- [KILLS] [SEED]");
            return ExitCode::from(2);
        }
    };
    let mut tiers = vec![Tier::Full, Tier::Landlock, Tier::LandlockAbi4];
    tiers.retain(|&tier| can_run(tier, User::current()));
    println!("seed {seed}, tiers {tiers:?}");

    let mut random = StdRng::seed_from_u64(seed);
    let mut tally = Tally::default();
    while tally.kills() < wanted {
        let mut plan = Plan::draw(&mut random, &tiers);
        plan.blows.truncate((wanted - tally.kills()) as usize);
        tally.runs += 1;
        let world = World::with(plan.tier, User::current());
        if panic::catch_unwind(AssertUnwindSafe(|| run(&world, &plan, &mut tally))).is_err() {
            tally.unsound += 1;
            println!("run {} was unsound: {plan:?}", tally.runs);
            eprintln!("still running: {:#?}", world.processes());
            world.sessions().iter().for_each(|session| eprint!("{}", world.read(&session.log)));
        }
    }
    tally.print();
    ExitCode::from(u8::from(tally.unsound > 0))
}

#[derive(Default)]
struct Tally {
    victims: BTreeMap<Victim, u64>,
    runs: u64,
    unsound: u64,
    interrupted_calls: usize,
}

impl Tally {
    fn kills(&self) -> u64 {
        self.victims.values().sum()
    }

    fn print(&self) {
        for (victim, kills) in &self.victims {
            println!("{kills:>6} {victim:?}");
        }
        let Self { runs, unsound, interrupted_calls, .. } = self;
        println!(
            "{:>6} kills in {runs} runs, which cut off {interrupted_calls} calls",
            self.kills()
        );
        println!("{unsound:>6} unsound runs");
    }
}

/// One trial. A blow that finds its victim gone, or the turn over, does not count.
fn run(world: &World, plan: &Plan, tally: &mut Tally) {
    (plan.trial.prepare)(world);
    let session = world.detach(trial::PROMPT);
    let attach = || world.stell(["attach", &session.id]).start();
    let is_an_end = |event: &Event| matches!(&*event.kind, "turn.completed" | "turn.failed");
    let has_ended = || session.events().iter().any(is_an_end);
    let events = || world.sessions().iter().map(|session| session.events().len()).sum::<usize>();

    let mut client = attach();
    for &Blow { after_events, delay, victim, pick } in &plan.blows {
        // A client that has ended, with or without the answer, is judged below.
        let is_over = || Process::find(client.pid()).is_none() || has_ended();
        wait_until("the moment of a kill", || is_over() || events() >= after_events);
        thread::sleep(delay);
        let pids = wait_for("a victim", || match is_over() {
            true => Some(Vec::new()),
            false => Some(victim.pids(world)).filter(|pids| !pids.is_empty()),
        });
        if !pids.is_empty() && signal(pids[pick % pids.len()], Signal::SIGKILL) {
            *tally.victims.entry(victim).or_default() += 1;
            if victim == Victim::Client {
                let _killed = client.wait();
                client = attach();
            }
        }
    }

    client.wait().success();
    (plan.trial.assert_sound)(world);
    let failed_calls = world.sessions().into_iter().map(|session| session.all("tool.failed").len());
    tally.interrupted_calls += failed_calls.sum::<usize>();
    // A world that ends prints its diagnostics, which matter only for an unsound run.
    world.write(world.stell_home.join("supervisor.log"), "");
}
