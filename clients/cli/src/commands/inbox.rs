//! `stell inbox`.

use clap::Args;
use console::style;
use stell_proto::v1::{InboxItem, InboxKind, ListInboxRequest, Verdict};
use stell_wording::words;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::target::aimed_command;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, units};
use crate::turn::{numbered, quote};
use crate::unattended::until;

/// List all that waits for you, in every project, with the commands that deal with it
///
/// That is questions, goals and schedules that cannot go on, finished branches that are not merged,
/// and memory candidates.
#[derive(Debug, Args)]
pub(crate) struct Inbox {
    #[command(flatten)]
    place: Place,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Client for Inbox {
    async fn run(self) -> Outcome {
        let request = ListInboxRequest { caller: Some(self.place.caller()?) };
        let inbox = connect().await?.inbox().list_inbox(request).await?.into_inner();
        inbox.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            return output::json(&inbox.items);
        } else if inbox.items.is_empty() {
            output::tell("Nothing waits for you.");
            return Ok(());
        }
        output::line(Vec::from_iter(inbox.items.iter().map(describe)).join("\n\n"))
    }
}

fn describe(item: &InboxItem) -> String {
    let kind = match item.kind() {
        InboxKind::Question => "Question in session",
        InboxKind::Goal => "Goal",
        InboxKind::Schedule => "Schedule",
        InboxKind::Branch => "Branch of session",
        InboxKind::Memory => "Memory candidate",
        InboxKind::Unspecified => "Item",
    };
    let has_verdict = !matches!(item.verdict(), Verdict::Unspecified | Verdict::Unknown);
    let facts = [
        Some(units::ago(item.time)),
        item.deadline.map(|_| format!("denied {}", until(item.deadline))),
        has_verdict.then(|| words::verdict(item.verdict()).to_owned()),
        Some(item.directory.clone()).filter(|directory| !directory.is_empty()),
    ];
    let facts = clean(&Vec::from_iter(facts.into_iter().flatten()).join(", "), Shape::Line);
    let heading = clean(&format!("{kind} {}: {}", item.id, item.title), Shape::Line);
    let mut lines = vec![style(heading).bold().to_string(), format!("  {facts}")];
    lines.extend(quote(&item.detail));
    if let Some(asked) = item.question.as_ref().and_then(|question| question.asked.as_ref()) {
        lines.extend(numbered(&asked.choices).map(|choice| format!("    {choice}")));
    }
    let commands = item.commands.iter().map(|it| clean(&aimed_command(it), Shape::Exact));
    lines.extend(commands.map(|it| format!("  $ {it}")));
    lines.join("\n")
}
