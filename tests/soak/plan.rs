//! Who is killed in one run, and when.

use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::harness::Tier;
use crate::victim::Victim;

/// A turn rightly fails when it loses five workers in a row.
const LOST_WORKERS: usize = 4;
/// About as many as a trial writes in all of its logs.
const EVENTS: usize = 80;
/// Longer than most gaps between two events, so that a kill can land anywhere in one.
const MAX_DELAY_MICROS: u64 = 20_000;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) tier: Tier,
    /// In the order of their moments.
    pub(crate) blows: Vec<Blow>,
}

#[derive(Debug)]
pub(crate) struct Blow {
    pub(crate) after_events: usize,
    pub(crate) delay: Duration,
    pub(crate) victim: Victim,
    /// Chooses among the processes in that role.
    pub(crate) pick: usize,
}

impl Plan {
    pub(crate) fn draw(random: &mut StdRng, tiers: &[Tier]) -> Self {
        let in_pens = [Victim::Keeper, Victim::Warden, Victim::Worker];
        let mut victims = vec![Victim::Client, Victim::Supervisor, Victim::Supervisor];
        victims.extend((0..LOST_WORKERS).map(|_| *in_pens.choose(random).unwrap()));
        victims.shuffle(random);
        let blow = |victim| Blow {
            after_events: random.random_range(0..EVENTS),
            delay: Duration::from_micros(random.random_range(0..MAX_DELAY_MICROS)),
            victim,
            pick: random.random::<u16>().into(),
        };
        let mut blows: Vec<_> = victims.into_iter().map(blow).collect();
        blows.sort_by_key(|blow| blow.after_events);
        Self { tier: *tiers.choose(random).unwrap(), blows }
    }
}
