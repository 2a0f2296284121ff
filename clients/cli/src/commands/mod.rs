//! The subcommands. Each is a module with a type whose doc comment and fields are its help.

mod acp;
mod answer;
mod approve;
mod attach;
mod cancel;
mod checkpoints;
mod compact;
mod completions;
mod config;
mod delete;
mod demo;
mod deny;
mod diff;
mod doctor;
mod exec;
mod fork;
mod gateway;
mod gc;
mod goal;
mod inbox;
mod init;
mod jobs;
mod log;
mod login;
mod man;
mod mcp;
mod memory;
mod merge;
mod models;
mod outpost;
mod plugin;
mod ps;
mod pull;
mod redo;
mod remote;
mod rename;
mod replay;
mod resume;
mod run;
mod sandbox;
mod scenario;
mod schedule;
mod screenshots;
mod serve;
mod service;
mod sessions;
mod stats;
mod status;
mod stop;
mod tasks;
mod test;
mod token;
mod trace;
mod trust;
mod tui;
mod undo;
mod web;
mod wiki;
mod worktrees;

use stell_connection::Connection;
use stell_proto::Problem;

pub(crate) use self::tui::Tui;
use crate::failure::Outcome;
use crate::terminal::output;
use crate::{Host, target};

macro_rules! commands {
    ($($module:ident::$name:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($name($module::$name),)*
        }

        impl Command {
            pub(crate) fn run(self, host: Host) -> Outcome {
                match self {
                    $(Self::$name(command) => Run::run(command, host),)*
                }
            }
        }
    };
}

// In the order of the help.
commands! {
    exec::Exec,
    run::Run,
    resume::Resume,
    attach::Attach,
    approve::Approve,
    deny::Deny,
    answer::Answer,
    cancel::Cancel,
    fork::Fork,
    compact::Compact,
    sessions::Sessions,
    rename::Rename,
    delete::Delete,
    ps::Ps,
    tasks::Tasks,
    trace::Trace,
    screenshots::Screenshots,
    stats::Stats,
    jobs::Jobs,
    log::Log,
    replay::Replay,
    diff::Diff,
    checkpoints::Checkpoints,
    undo::Undo,
    redo::Redo,
    merge::Merge,
    pull::Pull,
    worktrees::Worktrees,
    schedule::Schedule,
    goal::Goal,
    inbox::Inbox,
    scenario::Scenario,
    wiki::Wiki,
    login::Login,
    models::Models,
    test::Test,
    config::Config,
    trust::Trust,
    init::Init,
    memory::Memory,
    mcp::Mcp,
    plugin::Plugin,
    sandbox::Sandbox,
    doctor::Doctor,
    gc::Gc,
    status::Status,
    serve::Serve,
    token::Token,
    remote::Remote,
    stop::Stop,
    web::Web,
    gateway::Gateway,
    service::Service,
    completions::Completions,
    man::Man,
    acp::Acp,
    demo::Demo,
    outpost::Outpost,
}

/// A command that starts with no runtime and one thread.
pub(crate) trait Run {
    fn run(self, host: Host) -> Outcome;
}

/// A command that speaks to a supervisor.
trait Client {
    async fn run(self) -> Outcome;
}

impl<C: Client> Run for C {
    fn run(self, _: Host) -> Outcome {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Problem::failed(format!("cannot start: {error}")))?;
        let outcome = runtime.block_on(Client::run(self));
        // A read of the terminal may still be waiting, for a line that nobody needs.
        runtime.shutdown_background();
        outcome
    }
}

/// Connects to the user's supervisor. This machine's is started if need be.
pub(crate) async fn connect() -> Result<Connection, Problem> {
    let connection = target::connector_that_tells(output::warn)?.connect().await?;
    if let Some(warning) = connection.warning() {
        output::warn(&warning);
    }
    Ok(connection)
}
