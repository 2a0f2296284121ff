//! `/memory`: reviewing candidates without leaving a conversation.

use std::sync::Arc;

use stell_memory::{Candidate, Library};
use stell_proto::Problem;
use tokio::task::block_in_place;

use super::Desk;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

const USAGE: &str = "`/memory accept ID…`, `/memory reject ID…` or `/memory search TEXT`";
const MAX_FOUND: usize = 10;

/// Does what the user typed after `/memory`, and answers in Markdown.
pub(crate) async fn report(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
    arguments: &str,
) -> Result<String, Problem> {
    let desk = Desk::new(supervisor, setup.clone());
    let library = &desk.library;
    match *Vec::from_iter(arguments.split_whitespace()) {
        ["search", ref words @ ..] if !words.is_empty() => {
            let found = desk.search(&words.join(" "), MAX_FOUND).await?.items;
            let shown = found
                .iter()
                .map(|memory| block("text", &format!("{}\n{}", memory.id, memory.text)));
            Ok(shown.reduce(|all, next| all + &next).unwrap_or("No memory was found.".into()))
        }
        [] => block_in_place(|| overview(library)),
        ["accept", ref ids @ ..] if !ids.is_empty() => block_in_place(|| {
            ids.iter().try_for_each(|id| library.accept(id, None).map(drop))?;
            overview(library)
        }),
        ["reject", ref ids @ ..] if !ids.is_empty() => block_in_place(|| {
            ids.iter().try_for_each(|id| library.reject(id))?;
            overview(library)
        }),
        _ => Err(Problem::invalid(format!("/memory does not take {arguments:?}"))
            .hint(format!("use {USAGE}"))),
    }
}

fn overview(library: &Library) -> Result<String, Problem> {
    let (memories, waiting) = (library.list()?.items.len(), library.candidates()?.items);
    let show =
        |candidate: &Candidate| format!("`{}`\n{}", candidate.id, block("diff", &candidate.diff()));
    let diffs: String = waiting.iter().map(show).collect();
    Ok(format!("Memories: {memories}. Candidates: {}.\n\n{diffs}Use {USAGE}.", waiting.len()))
}

/// A fenced block that no text can end early.
fn block(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}
