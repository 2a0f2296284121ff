//! The one registry of slash commands. Those that make a prompt are expanded by `Shift::take_in`.

mod reports;

use std::sync::Arc;

use futures::future::BoxFuture;
use stell_extensions::{Invocation, Origin};
use stell_proto::Problem;
use stell_proto::v1::{Command, CommandKind};

use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::words::shorten;
use crate::{mcp, memory};

/// Who wants a report.
pub(crate) struct Asking {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) setup: Arc<Setup>,
    pub(crate) session: Option<Arc<Session>>,
}

struct Report {
    name: &'static str,
    description: &'static str,
    /// Gives Markdown, for these arguments.
    run: for<'a> fn(&'a Asking, &'a str) -> BoxFuture<'a, Result<String, Problem>>,
}

macro_rules! report {
    ($name:ident, $description:literal) => {
        report!($name, $description, |asking, _| Box::pin(async { Ok(reports::$name(asking)) }))
    };
    ($name:ident, $description:literal, $run:expr) => {
        Report { name: stringify!($name), description: $description, run: $run }
    };
}

const REPORTS: &[Report] = &[
    report!(help, "List the commands", |asking, _| Box::pin(help(asking))),
    report!(context, "Show what fills the model's window"),
    report!(cost, "Show the tokens and cost of this session"),
    report!(hooks, "List the hooks"),
    report!(jobs, "List the background jobs"),
    report!(mcp, "List the MCP servers", |it, _| Box::pin(mcp::report(&it.supervisor, &it.setup))),
    report!(memory, "Show what is remembered or proposed", |it, arguments| Box::pin(
        memory::report(&it.supervisor, &it.setup, arguments)
    )),
    report!(permissions, "Show the mode and the rules"),
    report!(skills, "List the skills and declared agents"),
];

/// A user's own command comes before a report of the same name.
fn reports(setup: &Setup) -> impl Iterator<Item = &'static Report> {
    REPORTS.iter().filter(|report| setup.library.command(report.name).is_none())
}

pub(crate) fn source(origin: &Origin) -> String {
    match origin.path.as_os_str().is_empty() {
        true => origin.level.to_string(),
        false => origin.path.display().to_string(),
    }
}

pub(crate) async fn list(supervisor: &Arc<Supervisor>, setup: &Arc<Setup>) -> Vec<Command> {
    let reports = reports(setup).map(|report| Command {
        name: report.name.to_owned(),
        description: report.description.to_owned(),
        kind: CommandKind::Report.into(),
        origin: "built-in".to_owned(),
        ..Default::default()
    });
    let prompts = setup.library.commands().into_iter().map(|skill| Command {
        name: skill.name.clone(),
        description: skill.description.clone(),
        argument_hint: skill.argument_hint.clone().unwrap_or_default(),
        kind: CommandKind::Prompt.into(),
        origin: source(&skill.origin),
    });
    let mut commands: Vec<_> = reports.chain(prompts).collect();
    commands.extend(mcp::prompts(supervisor, setup).await);
    commands
}

pub(crate) async fn run(asking: &Asking, line: &str) -> Result<String, Problem> {
    let found = Invocation::parse(line).and_then(|Invocation { name, arguments }| {
        Some((reports(&asking.setup).find(|report| report.name == name)?, arguments))
    });
    let (report, arguments) = found.ok_or_else(|| {
        Problem::invalid(format!("{:?} is no command that reports", shorten(line, 80)))
            .hint("/help lists the commands")
    })?;
    (report.run)(asking, arguments).await
}

async fn help(asking: &Asking) -> Result<String, Problem> {
    let commands = list(&asking.supervisor, &asking.setup).await;
    let line = |it: &Command| {
        let usage = format!("/{} {}", it.name, it.argument_hint);
        format!("{} {}", reports::code(usage.trim()), shorten(&it.description, 120))
    };
    Ok(reports::list(commands.iter().map(line), ""))
}
