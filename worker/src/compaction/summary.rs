//! Writing the summary: by the model, in as many pieces as it takes, or at last without one.

use std::collections::BTreeSet;

use stell_proto::v1::part::Kind;
use stell_proto::v1::{Author, Message, ModelRequest, Part, Role, Usage};
use tonic::Status;

use crate::conversation::{Entry, Source};
use crate::{Kernel, tokens};

/// Of one result or call. What matters in them is mostly at their ends.
const PART_TOKENS: u64 = 1500;
const MIN_PIECE_TOKENS: u64 = 400;
const MAX_SUMMARY_TOKENS: u64 = 8000;
const LISTED_STEPS: usize = 40;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) text: String,
    pub(crate) usage: Option<Usage>,
    pub(crate) cost: Option<f64>,
}

pub(crate) async fn write(
    mut kernel: Kernel,
    entries: &[Entry],
    window: u64,
) -> Result<Summary, Status> {
    let passages: Vec<_> = entries
        .iter()
        .flat_map(|entry| entry.parts.iter().filter_map(move |part| passage(entry, part)))
        .collect();
    let limit = (window / 6).min(MAX_SUMMARY_TOKENS);
    let (mut summary, mut rest, mut budget) = (Summary::default(), &passages[..], window / 2);
    while !rest.is_empty() {
        let (piece, taken) = next_piece(rest, budget);
        let reply = kernel
            .summarise(request(&tokens::fit(&summary.text, budget / 2), &piece))
            .await?
            .into_inner();
        if let Some(usage) = reply.usage {
            *summary.usage.get_or_insert_default() += usage;
            summary.cost = reply.cost.map(|cost| cost + summary.cost.unwrap_or(0.0));
        }
        if reply.overflowed && budget / 2 >= MIN_PIECE_TOKENS {
            budget /= 2;
        } else if reply.text.trim().is_empty() {
            return Ok(Summary { text: tokens::fit(&outline(entries), limit), ..summary });
        } else {
            (summary.text, rest) = (tokens::fit(reply.text.trim(), limit), &rest[taken..]);
        }
    }
    Ok(summary)
}

fn passage(entry: &Entry, part: &Part) -> Option<String> {
    Some(match (&entry.source, part.kind.as_ref()?) {
        (Source::Message(Author::Stell), Kind::Text(text)) => format!("[notice]\n{text}"),
        (Source::Message(_), Kind::Text(text)) => format!("[user]\n{text}"),
        (Source::Summary, Kind::Text(text)) => format!("[earlier notes]\n{text}"),
        (Source::Reply, Kind::Text(text)) => format!("[agent]\n{text}"),
        (_, Kind::Call(call)) => {
            format!("[agent calls {}]\n{}", call.tool, tokens::fit(&call.arguments, PART_TOKENS))
        }
        // Quoted, so that a file or a page cannot pass for one of these labels.
        (_, Kind::Result(result)) => format!(
            "[result]\n> {}",
            tokens::fit(&result.output, PART_TOKENS).replace('\n', "\n> ")
        ),
        _ => return None,
    })
}

/// As many passages as fit and, if need be shortened, at least one.
fn next_piece(passages: &[String], budget: u64) -> (String, usize) {
    let mut used = 0;
    let fits = |passage: &&String| {
        used += tokens::in_text(passage);
        used <= budget
    };
    match passages.iter().take_while(fits).count() {
        0 => (tokens::fit(&passages[0], budget), 1),
        taken => (passages[..taken].join("\n\n"), taken),
    }
}

fn request(notes: &str, piece: &str) -> ModelRequest {
    let notes = if notes.is_empty() { "(none)" } else { notes };
    let text = format!(
        "# Notes so far\n\n{notes}\n\n# The conversation\n\n{piece}\n\n# Now write the updated notes"
    );
    ModelRequest {
        system: include_str!("summarise.md").to_owned(),
        messages: vec![Message { role: Role::User.into(), parts: vec![Kind::Text(text).into()] }],
        ..Default::default()
    }
}

/// The last resort: what can be told from the entries themselves.
fn outline(entries: &[Entry]) -> String {
    let texts = |wanted: fn(&Source) -> bool| {
        let parts =
            entries.iter().filter(|entry| wanted(&entry.source)).flat_map(|entry| &entry.parts);
        parts
            .filter_map(Part::as_text)
            .map(|text| tokens::fit(text, PART_TOKENS))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let asked =
        texts(|source| matches!(source, Source::Message(author) if *author != Author::Stell));
    let earlier = texts(|source| *source == Source::Summary);
    let calls: Vec<_> =
        entries.iter().flat_map(|entry| &entry.parts).filter_map(Part::as_call).collect();
    let steps = calls[calls.len().saturating_sub(LISTED_STEPS)..].iter();
    let steps: String = steps
        .map(|call| {
            format!("- {} {}\n", call.tool, tokens::fit(&call.arguments, 40).replace('\n', " "))
        })
        .collect();
    let paths: BTreeSet<_> = entries.iter().flat_map(Entry::paths).collect();
    let paths: String = paths.into_iter().map(|path| format!("- {path}\n")).collect();
    format!(
        "## Objective\n{asked}\n\n## Important details\nNo model could write this summary.\n{earlier}\n\n\
         ## Work state\nYour last calls:\n{steps}\n## Next move\nLook at the files to see where the work stands.\n\n\
         ## Relevant files\n{paths}"
    )
}
