//! `stell wiki`.

use std::collections::BTreeMap;

use clap::{Args, Subcommand, value_parser};
use console::style;
use stell_proto::v1::{
    ListWikiPagesRequest, ListWikiPagesResponse, Prompt, SearchWikiRequest, WikiPage,
    WikiPageState, WikiSection, WorkflowCall,
};
use stell_proto::{Problem, name_of};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::launch::Launch;
use crate::terminal::text::{Shape, clean, head};
use crate::terminal::{output, table, units};

const EXCERPT_LINES: usize = 3;
const EXCERPT_WIDTH: usize = 200;

/// Write the project's wiki, keep it true, and search it
#[derive(Debug, Args)]
pub(crate) struct Wiki {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Plan the pages, and have subagents write them all
    ///
    /// Every cited path and line is checked. In a wiki that exists, people's edits are kept.
    Build {
        /// What the plan should heed, such as the readers or the parts that matter
        focus: Option<String>,
        #[command(flatten)]
        launch: Launch,
    },
    /// Rewrite the pages whose sources have changed, and keep people's edits
    ///
    /// If there are none, no model is asked.
    Update {
        #[command(flatten)]
        launch: Launch,
    },
    /// List the pages, and whether each still fits its sources
    List {
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Fail if a page is stale, or a citation or a link is broken
    ///
    /// No model is asked. It prints a line for each cause, and exits with 1.
    Check {
        #[command(flatten)]
        place: Place,
        /// Fail only for broken citations, links and diagrams
        #[arg(long)]
        allow_stale: bool,
    },
    /// Find the sections that fit some words best
    Search {
        /// The words
        #[arg(required = true)]
        words: Vec<String>,
        /// Show at most this many
        #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=50))]
        limit: u32,
        #[command(flatten)]
        place: Place,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
}

impl Client for Wiki {
    async fn run(self) -> Outcome {
        let (name, focus, launch) = match self.action {
            Action::Build { focus, launch } => ("wiki:build", focus, launch),
            Action::Update { launch } => ("wiki:update", None, launch),
            Action::List { place, json } => return list(survey(&place).await?, json),
            Action::Check { place, allow_stale } => {
                return check(&survey(&place).await?, allow_stale);
            }
            Action::Search { words, limit, place, json } => {
                let (caller, query) = (Some(place.caller()?), words.join(" "));
                return search(SearchWikiRequest { caller, query, limit }, json).await;
            }
        };
        let parameters = BTreeMap::from_iter(focus.map(|focus| ("focus".to_owned(), focus)));
        let workflow = Some(WorkflowCall { name: name.to_owned(), parameters });
        launch.run(Prompt { workflow, ..Prompt::default() }).await
    }
}

async fn survey(place: &Place) -> Outcome<ListWikiPagesResponse> {
    let request = ListWikiPagesRequest { caller: Some(place.caller()?) };
    let wiki = connect().await?.wiki().list_wiki_pages(request).await?.into_inner();
    if let Some(first) = wiki.uncovered.first() {
        let files = units::counted(wiki.uncovered.len(), "new file");
        output::warn(&format!(
            "no page covers {files}, such as {first}; `stell wiki build` plans anew"
        ));
    }
    Ok(wiki)
}

fn list(wiki: ListWikiPagesResponse, json: bool) -> Outcome {
    if json {
        return output::json(&wiki.pages);
    } else if wiki.pages.is_empty() {
        output::tell("This project has no wiki. `stell wiki build` writes one.");
        return Ok(());
    }
    let row = |page: WikiPage| {
        let edited = if page.edited { ", edited" } else { "" };
        let state = format!("{}{edited}", name_of(page.state()));
        [page.path, state, page.faults.len().to_string(), page.title]
    };
    table::print(["PAGE", "STATE", "FAULTS", "TITLE"], wiki.pages.into_iter().map(row))
}

fn check(wiki: &ListWikiPagesResponse, allow_stale: bool) -> Outcome {
    if wiki.pages.is_empty() {
        let none = Problem::failed(format!("there is no wiki in {}", wiki.folder));
        return Err(none.hint("`stell wiki build` writes one").into());
    }
    let mut failing = 0;
    for page in &wiki.pages {
        let mut causes = if allow_stale { Vec::new() } else { staleness(page) };
        causes.extend(page.faults.iter().map(|fault| {
            let whose = if fault.manual { " (in people's text)" } else { "" };
            format!("{}:{}: {}{whose}", page.path, fault.line, fault.message)
        }));
        causes.iter().try_for_each(|cause| output::line(clean(cause, Shape::Line)))?;
        failing += usize::from(!causes.is_empty());
    }
    if failing > 0 {
        let problem =
            Problem::failed(format!("the check fails for {}", units::counted(failing, "page")));
        return Err(problem.hint("`stell wiki update` mends all but people's own text").into());
    }
    output::tell(format_args!(
        "The check passes for {}.",
        units::counted(wiki.pages.len(), "page")
    ));
    Ok(())
}

fn staleness(page: &WikiPage) -> Vec<String> {
    let path = &page.path;
    match page.state() {
        WikiPageState::Missing => vec![format!("{path}: it is planned, and has not been written")],
        WikiPageState::Dropped => vec![format!("{path}: the plan no longer has it")],
        _ => page.changes.iter().map(|change| format!("{path}: stale: {change}")).collect(),
    }
}

async fn search(request: SearchWikiRequest, json: bool) -> Outcome {
    let (mut wiki, caller) = (connect().await?.wiki(), request.caller.clone());
    let sections = wiki.search_wiki(request).await?.into_inner().sections;
    if json {
        return output::json(&sections);
    } else if sections.is_empty() {
        output::tell("Nothing matches.");
    }
    // A section's `stale` also stands for faults, and only its page says which it is.
    let pages = match sections.iter().any(|section| section.stale) {
        true => wiki.list_wiki_pages(ListWikiPagesRequest { caller }).await?.into_inner().pages,
        false => Vec::new(),
    };
    for WikiSection { path, line, heading, text, stale, .. } in sections {
        let place = clean(&format!("{path}:{line}: {heading}"), Shape::Line);
        let doubt = match pages.iter().find(|page| stale && page.path == path).map(WikiPage::state)
        {
            Some(WikiPageState::Stale) => " (stale)",
            Some(WikiPageState::Dropped) => " (dropped)",
            Some(_) => " (has faults)",
            None => "",
        };
        output::line(format_args!("{}{doubt}", style(place).bold()))?;
        for words in text.lines().filter(|it| !it.trim().is_empty()).take(EXCERPT_LINES) {
            output::line(format_args!("  {}", head(words, EXCERPT_WIDTH)))?;
        }
    }
    Ok(())
}
