//! `wiki_search`: the sections of the wiki, as the agent's own files have it, that fit some words.

use schemars::JsonSchema;
use serde::Deserialize;
use stell_permissions::{Effect, Target};
use stell_proto::Problem;
use stell_proto::v1::WikiSection;
use stell_proto::v1::event::Data;

use crate::agent::Agent;
use crate::session::Call;
use crate::shift::Shift;
use crate::tools::{Nature, Tool};
use crate::walls::site::Kind;
use crate::walls::worker::is_loss;
use crate::words::title_of;

pub(crate) const NAME: &str = "wiki_search";
const SECTIONS: usize = 6;
const STALE: &str =
    "[stell: this page is stale or has faults, so check what it says against the code]\n";

pub(crate) const TOOL: Tool = Tool {
    name: NAME,
    description: "Searches the project's wiki, if it has one: documentation of its architecture \
        and design that cites the code. Gives the best sections, each with its file and line.",
    schema: stell_toolbox::schema_of::<Arguments>,
    listed: false,
    nature: Nature::Reads,
    is_offered: |_| true,
    inspect: |arguments| {
        let Arguments { query } = stell_toolbox::parse_arguments(NAME, arguments)?;
        Ok((title_of(&query), Effect::Read(Vec::new())))
    },
    run: |shift, call| Box::pin(run(shift, call)),
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// A few keywords.
    query: String,
}

/// What a call reads, which its arguments do not say.
pub(crate) fn effect(agent: &Agent) -> Effect {
    let folder = agent.site.workspace.join(agent.run.setup.settings.wiki.folder.as_str());
    Effect::Read(vec![Target::plain(folder)])
}

async fn run(shift: &Shift, call: &Call) -> Result<Data, Problem> {
    let Arguments { query } = call.arguments()?;
    match search(shift, &query).await {
        Err(problem) if is_loss(&problem) => Err(problem),
        found => Ok(call.answered(found.map_err(|problem| problem.message))),
    }
}

async fn search(shift: &Shift, query: &str) -> Result<String, Problem> {
    let site = &shift.agent.site;
    let tree = match site.kind {
        // It has no checkpoints of its own.
        Kind::Shared => shift.files().await.scan(Vec::new()).await?,
        Kind::Checkout | Kind::Worktree => shift.files().await.sync(Vec::new()).await?,
    };
    let show = |WikiSection { path, line, heading, text, stale, .. }| {
        format!("## {heading} ({path}:{line})\n{}{text}", if stale { STALE } else { "" })
    };
    let sections = super::consult(site, tree, |wiki| wiki.search(query, SECTIONS))?;
    Ok(match sections.is_empty() {
        true => format!("Nothing matches. The pages are in {}.", site.setup.settings.wiki.folder),
        false => sections.into_iter().map(show).collect::<Vec<_>>().join("\n\n"),
    })
}
