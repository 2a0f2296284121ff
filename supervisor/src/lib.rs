//! The supervisor: the one trusted process of a `STELL_HOME`.
//!
//! From the outside in: the `daemon` serves the `api`. A `session` is a log and the state folded
//! from it. `turns` starts or recovers a `run`, which is one turn of a top session and all under
//! it, with the `setup` that its client brought. Each session of a run has an `agent`, which sees
//! the turn through by handing the log to one confined worker after another, each for a `shift`.
//!
//! | Beside those | Holds |
//! |---|---|
//! | `access` | The TLS port for other machines, and their tokens |
//! | `walls` | An agent's confinement: its site, pen, proxy, sentry and worker process |
//! | `tools` | What an agent is offered, and the tools that run in the supervisor |
//! | `tasks` | Subagents, teams and workflows, with their checks and the merge queue |
//! | `pods` | Subagents on Kubernetes: their Jobs, and the pens and workers in those |
//! | `worktrees` | Worktrees, and the branches that keep their work |
//! | `browser` | An agent's browser, and its tools |
//! | `jobs` | Commands that outlive their call |
//! | `hooks`, `mcp`, `memory`, `commands` | Users' hooks, MCP servers, memories and slash commands |
//! | `forge` | Having an agent write an MCP server, and trying that |
//! | `wiki` | The turn that writes a project's wiki, its check, and searching it |
//! | `between_turns` | A user's own command in an idle session, and closing one |
//! | `unattended` | Schedules and standing goals, their notifications, and the inbox |
//! | `visit` | Users' terminals and commands behind an agent's walls |
//! | `history` | Undo, and reading requests, files and figures off the logs |
//! | `gateway` | The models and the accounts of a local gateway |
//! | `scenarios` | Recording sessions, and playing them with no model |
//! | `telemetry` | Sending turns to the user's OpenTelemetry collector |
//! | `upkeep` | Collecting garbage, deleting sessions, and `stell doctor` |
//! | `supervisor` | What all requests and runs share |
//! | `paths`, `words` | Small helpers for paths, messages and text |

// An `async fn` has room for a future that it is given twice over, and an unoptimised `await` copies it
// on the stack. So what wraps an agent's work boxes it first.
#![warn(clippy::large_futures)]

mod access;
mod agent;
mod api;
mod between_turns;
mod browser;
mod commands;
mod daemon;
mod forge;
mod gateway;
mod history;
mod hooks;
mod jobs;
mod mcp;
mod memory;
mod paths;
mod pods;
mod run;
mod scenarios;
mod session;
mod setup;
mod shift;
mod supervisor;
mod tasks;
mod telemetry;
mod tools;
mod turns;
mod unattended;
mod upkeep;
mod visit;
mod walls;
mod wiki;
mod words;
mod worktrees;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use access::{Listening, Page};
pub use daemon::serve;
pub use visit::confined::run_confined;

/// A panic ends the one task in which it happens. What that task had locked is still of use.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
