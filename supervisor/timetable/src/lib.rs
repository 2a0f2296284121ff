//! When a [`Schedule`] runs, and what a [`Goal`] does next.
//!
//! Each is a state machine that is told the time and what has happened, and is stored whole as a
//! [`Record`] before anything is done on its word. Nothing here reads a clock or writes a file.

mod clock;
mod goal;
mod notes;
mod record;
mod runs;
mod schedule;
mod timing;

pub use clock::{NAP, nap, on_the_wire};
pub use goal::{Chore, Finding, Goal, Lessons, Milestone, Tally};
pub use notes::notes_in;
pub use record::{Charter, Id, Kind, Record};
pub use runs::{Ending, Run, Runs};
pub use schedule::{Duty, Schedule};
pub use timing::{Timing, When};
