//! Work that no client starts: schedules and standing goals.
//!
//! What each does next is decided in `stell-timetable`, and stored on a `shelf` before it is done.
//! A `driver` for each does it, by starting ordinary turns as its `charter` says. In such a turn an
//! `attendant` gives questions their deadline. `notify` and the `inbox` tell the user what waits.

mod attendant;
mod charter;
mod driver;
pub(crate) mod goals;
pub(crate) mod inbox;
pub(crate) mod notify;
mod outlook;
pub(crate) mod schedules;
mod shelf;

use std::sync::{Arc, Mutex};

use stell_proto::Home;
use stell_proto::v1::Caller;
use stell_timetable::{Goal, Schedule};

pub(crate) use self::attendant::attend;
use self::shelf::Shelf;
use crate::access;
use crate::supervisor::Supervisor;

#[derive(Debug)]
pub(crate) struct Unattended {
    pub(crate) schedules: Shelf<Schedule>,
    pub(crate) goals: Shelf<Goal>,
    /// Why the last notification did not go out, if it did not.
    undelivered: Mutex<Option<String>>,
}

impl Unattended {
    pub(crate) fn new(home: &Home) -> Self {
        Self { schedules: Shelf::new(home), goals: Shelf::new(home), undelivered: Mutex::default() }
    }

    /// Gives back the keys that a restart has cost them, if this client has the very same.
    pub(crate) fn recognise(&self, caller: Option<&Caller>) {
        let Some(Caller { environment, .. }) = caller else { return };
        self.schedules.all().iter().for_each(|entry| entry.recognise(environment));
        self.goals.all().iter().for_each(|entry| entry.recognise(environment));
    }
}

/// Goes on with what is stored. With nothing there, it starts no task.
pub(crate) fn take_up(supervisor: &Arc<Supervisor>) {
    let Unattended { schedules, goals, .. } = &supervisor.unattended;
    let (schedules, goals) =
        (schedules.load(&supervisor.stopping), goals.load(&supervisor.stopping));
    if schedules.is_empty() && goals.is_empty() {
        return;
    }
    // `stell serve` has the keys of its shell or its service.
    supervisor.unattended.recognise(Some(&access::own_caller()));
    schedules.into_iter().for_each(|entry| schedules::drive(supervisor, entry));
    goals.into_iter().for_each(|entry| goals::drive(supervisor, entry));
}
