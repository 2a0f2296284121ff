//! What one run does, who is killed in it, and when.

use std::fmt;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::harness::{Tier, World};
use crate::victim::Victim;
use crate::{graph_trial, team_trial, trial};

/// A turn rightly fails when it loses five workers in a row.
const LOST_WORKERS: usize = 4;
/// Longer than most gaps between two events, so that a kill can land anywhere in one.
const MAX_DELAY_MICROS: u64 = 20_000;

const TRIALS: [Trial; 3] = [
    Trial {
        name: "clash",
        events: 100,
        prepare: trial::prepare,
        assert_sound: trial::assert_sound,
    },
    Trial {
        name: "graph",
        events: 160,
        prepare: graph_trial::prepare,
        assert_sound: graph_trial::assert_sound,
    },
    Trial {
        name: "team",
        events: 140,
        prepare: team_trial::prepare,
        assert_sound: team_trial::assert_sound,
    },
];

pub(crate) struct Trial {
    name: &'static str,
    /// About as many as it writes in all of its logs.
    events: usize,
    pub(crate) prepare: fn(&World),
    pub(crate) assert_sound: fn(&World),
}

impl fmt::Debug for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) trial: &'static Trial,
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
        let trial = TRIALS.choose(random).unwrap();
        let in_pens = [Victim::Keeper, Victim::Warden, Victim::Worker];
        let mut victims = vec![Victim::Client, Victim::Supervisor, Victim::Supervisor];
        victims.extend((0..LOST_WORKERS).map(|_| *in_pens.choose(random).unwrap()));
        victims.shuffle(random);
        let blow = |victim| Blow {
            after_events: random.random_range(0..trial.events),
            delay: Duration::from_micros(random.random_range(0..MAX_DELAY_MICROS)),
            victim,
            pick: random.random::<u16>().into(),
        };
        let mut blows: Vec<_> = victims.into_iter().map(blow).collect();
        blows.sort_by_key(|blow| blow.after_events);
        Self { trial, tier: *tiers.choose(random).unwrap(), blows }
    }
}
