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
mod gc;
mod init;
mod jobs;
mod log;
mod login;
mod man;
mod mcp;
mod memory;
mod merge;
mod models;
mod plugin;
mod ps;
mod redo;
mod rename;
mod replay;
mod resume;
mod run;
mod sandbox;
mod scenario;
mod serve;
mod service;
mod sessions;
mod stats;
mod status;
mod stop;
mod tasks;
mod test;
mod trace;
mod trust;
mod tui;
mod undo;
mod web;
mod worktrees;

use stell_connection::{Connection, Connector};
use stell_proto::{Home, Problem};

pub(crate) use self::tui::Tui;
use crate::Host;
use crate::failure::Outcome;
use crate::terminal::output;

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
    stats::Stats,
    jobs::Jobs,
    log::Log,
    replay::Replay,
    diff::Diff,
    checkpoints::Checkpoints,
    undo::Undo,
    redo::Redo,
    merge::Merge,
    worktrees::Worktrees,
    scenario::Scenario,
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
    stop::Stop,
    web::Web,
    service::Service,
    completions::Completions,
    man::Man,
    acp::Acp,
    demo::Demo,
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

fn connector() -> Result<Connector, Problem> {
    Connector::new(Home::from_env()?)
}

/// Connects to the user's supervisor, which is started if need be.
pub(crate) async fn connect() -> Result<Connection, Problem> {
    let connection = connector()?.connect().await?;
    if let Some(warning) = connection.warning() {
        output::warn(&warning);
    }
    Ok(connection)
}
