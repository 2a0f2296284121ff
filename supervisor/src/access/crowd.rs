//! Bounds on connections and on failed attempts, which strangers cannot turn against a token's holder.
//!
//! No source is ever refused. Where there is no room, the source that takes the most gives some up,
//! and one that keeps failing is only made to wait.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::lock;

const MAX_CONNECTIONS: usize = 4096;
/// Those of them on which no good credential has been shown yet.
const MAX_STRANGERS: usize = 1024;
/// A failure is forgiven in this time, and a source may owe ten.
const FAILURE: Duration = Duration::from_secs(6);
const ALLOWANCE: Duration = Duration::from_secs(60);
/// Sources share these, so that no number of them takes more memory.
const ACCOUNTS: usize = 4096;

#[derive(Debug)]
pub(super) struct Crowd {
    seats: Mutex<Seats>,
    /// When each account will owe nothing.
    forgiven: Mutex<Vec<Instant>>,
    accounts: RandomState,
}

#[derive(Debug, Default)]
struct Seats {
    /// Oldest first.
    taken: BTreeMap<u64, Seat>,
    last: u64,
}

#[derive(Debug)]
struct Seat {
    source: IpAddr,
    is_stranger: bool,
    evicted: CancellationToken,
}

/// One connection's place in the crowd.
#[derive(Debug)]
pub(crate) struct Guest {
    crowd: Arc<Crowd>,
    seat: u64,
    source: IpAddr,
    /// It is to be closed at once.
    pub(super) evicted: CancellationToken,
    /// It may begin no more calls.
    pub(super) barred: CancellationToken,
}

impl Crowd {
    pub(super) fn new() -> Arc<Self> {
        let forgiven = Mutex::new(vec![Instant::now(); ACCOUNTS]);
        Arc::new(Self { seats: Mutex::default(), forgiven, accounts: RandomState::new() })
    }

    pub(super) fn enter(self: &Arc<Self>, peer: IpAddr) -> Guest {
        let (source, evicted) = (source_of(peer), CancellationToken::new());
        let mut seats = lock(&self.seats);
        seats.keep_below(MAX_STRANGERS, |seat| seat.is_stranger);
        if seats.taken.len() >= MAX_CONNECTIONS && !seats.evict(|seat| seat.is_stranger) {
            seats.evict(|_| true);
        }
        seats.last += 1;
        let seat = seats.last;
        seats.taken.insert(seat, Seat { source, is_stranger: true, evicted: evicted.clone() });
        Guest { crowd: self.clone(), seat, source, evicted, barred: CancellationToken::new() }
    }

    /// Adds to what a source owes, and says whether that is then too much.
    fn charge(&self, source: IpAddr, cost: Duration, now: Instant) -> bool {
        let mut forgiven = lock(&self.forgiven);
        let at = &mut forgiven[self.accounts.hash_one(source) as usize % ACCOUNTS];
        let owed = (at.saturating_duration_since(now) + cost).min(2 * ALLOWANCE);
        *at = now + owed;
        owed > ALLOWANCE
    }
}

impl Seats {
    fn keep_below(&mut self, limit: usize, among: fn(&Seat) -> bool) {
        if self.taken.values().filter(|seat| among(seat)).count() >= limit {
            self.evict(among);
        }
    }

    /// Frees the oldest seat of the source that has the most. False if there is none.
    fn evict(&mut self, among: fn(&Seat) -> bool) -> bool {
        let mut sources = HashMap::new();
        for (number, seat) in self.taken.iter().filter(|(_, seat)| among(seat)) {
            sources.entry(seat.source).or_insert((0_usize, *number)).0 += 1;
        }
        let chosen = sources.into_values().max_by_key(|&(count, oldest)| (count, Reverse(oldest)));
        let seat = chosen.and_then(|(_, oldest)| self.taken.remove(&oldest));
        seat.inspect(|seat| seat.evicted.cancel()).is_some()
    }
}

impl Guest {
    /// It has shown a good credential.
    pub(crate) fn welcome(&self) {
        if let Some(seat) = lock(&self.crowd.seats).taken.get_mut(&self.seat) {
            seat.is_stranger = false;
        }
    }

    /// It has shown a bad one.
    pub(super) fn note_failure(&self) {
        let was_suspect = self.is_suspect();
        if self.crowd.charge(self.source, FAILURE, Instant::now()) {
            self.barred.cancel();
            if !was_suspect {
                tracing::warn!(source = %self.source, "too many failed attempts");
            }
        }
    }

    /// Whether its source has failed too often of late.
    pub(super) fn is_suspect(&self) -> bool {
        self.crowd.charge(self.source, Duration::ZERO, Instant::now())
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        lock(&self.crowd.seats).taken.remove(&self.seat);
    }
}

/// Whoever has one address of IPv6 has the whole /64.
fn source_of(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & (u128::MAX << 64)).into(),
        v4 => v4,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    fn evicted(guests: &[Guest]) -> Vec<usize> {
        (0..guests.len()).filter(|at| guests[*at].evicted.is_cancelled()).collect()
    }

    #[test]
    fn a_flood_of_strangers_displaces_only_its_own_oldest() {
        let crowd = Crowd::new();
        let others = [crowd.enter(ip("2001:db8::1")), crowd.enter(ip("192.0.2.1"))];
        others[0].welcome();

        let flood = (0..=MAX_STRANGERS).map(|n| crowd.enter(ip(&format!("2001:db8::{n:x}"))));
        let flood = Vec::from_iter(flood);

        assert_eq!((evicted(&others), evicted(&flood)), (vec![], vec![0, 1]));
        drop(flood);
        assert_eq!(lock(&crowd.seats).taken.len(), 2);
    }

    #[test]
    fn a_full_house_still_takes_a_newcomer() {
        let crowd = Crowd::new();
        let hoard = (0..MAX_CONNECTIONS).map(|_| crowd.enter(ip("192.0.2.1")));
        let hoard = Vec::from_iter(hoard.inspect(Guest::welcome));

        let newcomer = crowd.enter(ip("192.0.2.2"));

        assert_eq!((evicted(&hoard), evicted(&[newcomer])), (vec![0], vec![]));
    }

    #[test]
    fn the_eleventh_failure_is_too_many_and_a_quiet_minute_ends_that() {
        let (crowd, source) = (Crowd::new(), ip("192.0.2.1"));
        let now = Instant::now();

        let too_many = Vec::from_iter((0..1000).map(|_| crowd.charge(source, FAILURE, now)));

        assert_eq!(too_many.iter().position(|it| *it), Some(10));
        assert!(!crowd.charge(source, Duration::ZERO, now + ALLOWANCE));
    }
}
