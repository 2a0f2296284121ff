//! `stell mcp review`, `accept` and `discard`.

use std::io::{self, IsTerminal};

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{
    AcceptMcpDraftRequest, DiscardMcpDraftRequest, ListMcpDraftsRequest, McpDraftOrigin,
    ReviewMcpDraftRequest, ReviewMcpDraftResponse, ReviewedFile,
};

use super::try_out;
use crate::commands::connect;
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::terminal::units::counted;

/// Show all of a draft's code and grants
///
/// A server that was forged or imported is a draft, which runs nothing until you accept it.
#[derive(Debug, Args)]
pub(super) struct Review {
    /// The draft
    name: String,
    #[command(flatten)]
    place: Place,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Show a draft, and make it one of your servers
///
/// It asks first, so without a terminal it needs --digest.
#[derive(Debug, Args)]
pub(super) struct Accept {
    /// The draft
    name: String,
    #[command(flatten)]
    place: Place,
    /// Do not ask, and accept it only if it has this digest, from `stell mcp review`
    #[arg(long)]
    digest: Option<String>,
}

/// Delete a draft
#[derive(Debug, Args)]
pub(super) struct Discard {
    /// The draft
    name: String,
}

impl Review {
    pub(super) async fn run(self) -> Outcome {
        let review = fetch(&self.place, &self.name).await?;
        if self.json {
            return output::json(&review);
        }
        show(&review)?;
        advise_accepting(&self.name, &review);
        Ok(())
    }
}

impl Accept {
    pub(super) async fn run(self) -> Outcome {
        let Self { name, place, digest } = self;
        match digest {
            Some(digest) => accept(&place, &name, digest).await,
            None if keyboard().is_some() => review_and_ask(&place, &name).await,
            None => {
                // The hint would mislead if there were no such draft.
                fetch(&place, &name).await?;
                Err(Problem::invalid("there is no terminal to ask on, so nothing was accepted")
                    .hint(format!("read `stell mcp review {name}`, and pass its --digest"))
                    .into())
            }
        }
    }
}

impl Discard {
    pub(super) async fn run(self) -> Outcome {
        let request = DiscardMcpDraftRequest { name: self.name.clone() };
        connect().await?.mcp_packages().discard_mcp_draft(request).await?;
        output::line(format_args!("Discarded {}.", clean(&self.name, Shape::Exact)))
    }
}

/// Shows a draft, and accepts it on a yes. With nobody to ask, it says how to.
pub(super) async fn review_and_ask(place: &Place, name: &str) -> Outcome {
    let review = fetch(place, name).await?;
    show(&review)?;
    let Some(mut keyboard) = keyboard() else {
        advise_accepting(name, &review);
        return Ok(());
    };
    keyboard.confirm("Accept it, for all of your projects?").await.map_err(|_| {
        Problem::failed(format!("not accepted, so {name} is still a draft"))
            .hint(format!("`stell mcp discard {name}` deletes it"))
    })?;
    accept(place, name, review.digest).await
}

/// Names the drafts on stderr, since they are not among the servers.
pub(super) async fn mention() -> Outcome {
    let listed = connect().await?.mcp_packages().list_mcp_drafts(ListMcpDraftsRequest {}).await?;
    let listed = listed.into_inner();
    listed.warnings.iter().for_each(|warning| output::warn(warning));
    for draft in listed.drafts {
        let name = clean(&draft.name, Shape::Exact);
        output::advise(&format!("{name} is a draft, which `stell mcp accept {name}` shows."));
    }
    Ok(())
}

/// A review that goes to a file has not been seen.
fn keyboard() -> Option<Keyboard> {
    Keyboard::find().filter(|_| io::stdout().is_terminal())
}

async fn fetch(place: &Place, name: &str) -> Outcome<ReviewMcpDraftResponse> {
    let request = ReviewMcpDraftRequest { caller: Some(place.caller()?), name: name.to_owned() };
    Ok(connect().await?.mcp_packages().review_mcp_draft(request).await?.into_inner())
}

/// It connects anew: the supervisor may have left while the user read.
async fn accept(place: &Place, name: &str, digest: String) -> Outcome {
    let (connection, name) = (connect().await?, name.to_owned());
    let request =
        AcceptMcpDraftRequest { caller: Some(place.caller()?), name: name.clone(), digest };
    let file = connection.mcp_packages().accept_mcp_draft(request).await?.into_inner().file;
    output::line(format_args!("Added to {}.", clean(&file, Shape::Exact)))?;
    try_out(connection.mcp(), place, name).await
}

fn advise_accepting(name: &str, review: &ReviewMcpDraftResponse) {
    let command =
        clean(&format!("stell mcp accept {name} --digest {}", review.digest), Shape::Exact);
    output::advise(&format!("`{command}` accepts it."));
}

/// The grants come last, beside the question. Only stell's own lines start at the margin.
fn show(review: &ReviewMcpDraftResponse) -> Outcome {
    review.files.iter().try_for_each(show_file)?;
    section("Trial", review.trial.lines())?;
    let draft = review.draft.clone().unwrap_or_default();
    let origin = match draft.origin() {
        McpDraftOrigin::Forged => "written by an agent",
        McpDraftOrigin::Imported | McpDraftOrigin::Unspecified => "imported, and has not been run",
    };
    let (name, files) = (clean(&draft.name, Shape::Exact), counted(review.files.len(), "file"));
    output::line(format_args!("{name} was {origin}. It has {files}, shown above.\n"))?;
    section("Its own description", draft.description.lines())?;
    section("What runs", review.runs.iter().map(String::as_str))?;
    section("Grants", review.grants.iter().map(String::as_str))?;
    section("Warnings", review.warnings.iter().map(String::as_str))?;
    output::line(format_args!("Digest: {}", clean(&review.digest, Shape::Exact)))
}

fn show_file(file: &ReviewedFile) -> Outcome {
    let (path, size) = (clean(&file.path, Shape::Exact), counted(file.size as usize, "byte"));
    let executable = if file.executable { ", executable" } else { "" };
    let binary = if file.binary { ", binary and not shown" } else { "" };
    let mut text = format!("── {path} ({size}{executable}{binary})\n");
    for (number, line) in (1..).zip(file.text.lines()) {
        text += &format!("{number:5} │ {}\n", clean(line, Shape::Exact));
    }
    output::line(text)
}

fn section<'a>(title: &str, lines: impl Iterator<Item = &'a str>) -> Outcome {
    match String::from_iter(lines.map(|line| format!("  {}\n", clean(line, Shape::Exact)))) {
        lines if lines.is_empty() => Ok(()),
        lines => output::line(format_args!("{title}:\n{lines}")),
    }
}
