//! The supervisor: the one trusted process of a `STELL_HOME`.
//!
//! From the outside in: the `daemon` serves the `api`. A `session` is a log and the state folded
//! from it. `turns` starts or recovers a `run`, which is one turn of a top session and all under
//! it, with the `setup` that its client brought. Each session of a run has an `agent`, which sees
//! the turn through by handing the log to one confined worker after another, each for a `shift`.

mod agent;
mod api;
mod booth;
mod briefing;
mod browse;
mod catalog;
mod commands;
mod confined;
mod daemon;
mod doctor;
mod garbage;
mod gate;
mod git;
mod git_status;
mod hooks;
mod idle;
mod insight;
mod jobs;
mod mcp;
mod memory;
mod pen;
mod records;
mod removal;
mod restore;
mod run;
mod scenarios;
mod sentry;
mod session;
mod setup;
mod shift;
mod site;
mod skills;
mod supervisor;
mod tasks;
mod terminals;
mod tools;
mod turns;
mod visit;
mod worker;
mod worktrees;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use confined::run_confined;
pub use daemon::serve;

/// A panic ends the one task in which it happens. What that task had locked is still of use.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first `limit` bytes or fewer, and a mark if there was more.
fn shorten(text: &str, limit: usize) -> String {
    match text.floor_char_boundary(limit) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The text, or `limit` bytes from its two ends and more from the last.
fn abridge(text: &str, limit: usize) -> String {
    let Some(excess) = text.len().checked_sub(limit).filter(|excess| *excess > 0) else {
        return text.to_owned();
    };
    let (head, tail) =
        (text.floor_char_boundary(limit / 4), text.ceil_char_boundary(limit / 4 + excess));
    format!("{}\n[…]\n{}", &text[..head], &text[tail..])
}

/// Names a few of many, as in `a, b and 7 more`.
fn some_of(items: impl IntoIterator<Item = impl ToString>, limit: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
