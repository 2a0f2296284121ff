//! Making room in the conversation: choosing what goes, and what stands in its place.

pub(crate) mod summary;

use std::collections::HashSet;
use std::fmt::Write;

use stell_proto::v1::part::Kind;
use stell_proto::v1::{ContextSize, Mode, SessionCompacted, StepStatus};
use stell_proto::{Problem, name_of};

use crate::conversation::{Entry, Source};
use crate::transcript::Transcript;

const FULL_PERCENT: u64 = 85;
/// The replies that stay, each with its results, at each attempt in a row. There is no fourth.
const KEPT_REPLIES: [usize; 3] = [4, 1, 0];
const RECALLED_FILES: usize = 5;
/// Tools after which an earlier reading of their `path` is out of date.
const WRITERS: [&str; 3] = ["write_file", "edit_file", "notebook_edit"];

/// Where a conversation is cut.
#[derive(Debug)]
pub(crate) struct Cut {
    /// How many entries go.
    pub(crate) dropped: usize,
    pub(crate) kept_from_seq: u64,
    pub(crate) recalled_seqs: Vec<u64>,
}

pub(crate) fn is_full(size: &ContextSize) -> bool {
    size.window > 0 && size.total * 100 >= size.window * FULL_PERCENT
}

pub(crate) fn has_attempts_left(transcript: &Transcript) -> bool {
    transcript.turn.compactions < KEPT_REPLIES.len()
}

/// `None` if there is nothing that could go. `room` is the window less the system text and tools.
pub(crate) fn choose(transcript: &Transcript, room: u64) -> Option<Cut> {
    let (entries, attempt) = (&transcript.conversation.entries, transcript.turn.compactions);
    let replies: Vec<_> =
        (0..entries.len()).filter(|&at| entries[at].source == Source::Reply).collect();
    // A cut lies just before a reply, so no call is parted from its result. One reply at least goes.
    let fits =
        |&at: &usize| entries[at..].iter().map(|entry| entry.tokens).sum::<u64>() <= room / 4;
    let most = KEPT_REPLIES.get(attempt).copied().unwrap_or(0);
    let dropped = replies
        .iter()
        .skip(1)
        .rev()
        .take(most)
        .copied()
        .take_while(fits)
        .last()
        .unwrap_or(entries.len());

    let is_request = |entry: &&Entry| transcript.request.contains(&entry.seq);
    let frees_room =
        |entry: &Entry| !is_request(&entry) && (attempt > 0 || entry.source != Source::Summary);
    entries[..dropped].iter().any(frees_room).then_some(())?;
    let mut recalled_seqs: Vec<_> =
        entries[..dropped].iter().filter(is_request).map(|entry| entry.seq).collect();
    recalled_seqs.extend(recent_files(entries, dropped, if attempt == 0 { room / 8 } else { 0 }));
    let kept_from_seq = entries.get(dropped).map_or(0, |entry| entry.seq);
    Some(Cut { dropped, kept_from_seq, recalled_seqs })
}

/// The last readings among the entries that go, of files that no file tool has touched since.
fn recent_files(entries: &[Entry], dropped: usize, mut budget: u64) -> Vec<u64> {
    let (mut seen, mut chosen) = (HashSet::new(), Vec::new());
    for (at, entry) in entries.iter().enumerate().rev() {
        let (path, is_reading) = match &entry.source {
            Source::Result { tool, .. } if tool == "apply_patch" => break,
            Source::Result { tool, path: Some(path) } if WRITERS.contains(&tool.as_str()) => {
                (path, false)
            }
            Source::Result { tool, path: Some(path) } if tool == "read_file" => (path, true),
            Source::Recalled { path } => (path, true),
            _ => continue,
        };
        let is_wanted =
            seen.insert(path) && is_reading && at < dropped && chosen.len() < RECALLED_FILES;
        if is_wanted && entry.tokens <= budget {
            budget -= entry.tokens;
            chosen.push(entry.seq);
        }
    }
    chosen
}

/// The conversation after a compaction: the request word for word, the summary, files, and the rest.
pub(crate) fn outcome(
    transcript: &Transcript,
    seq: u64,
    compacted: &SessionCompacted,
) -> Vec<Entry> {
    let entries = &transcript.conversation.entries;
    let cut = entries.iter().position(|entry| entry.seq == compacted.kept_from_seq);
    let (dropped, kept) = entries.split_at(cut.unwrap_or(entries.len()));
    let recalled = dropped.iter().filter(|entry| compacted.recalled_seqs.contains(&entry.seq));
    let (request, files): (Vec<_>, Vec<_>) =
        recalled.partition(|entry| matches!(entry.source, Source::Message(_)));

    let mut outcome: Vec<_> = request.into_iter().cloned().collect();
    outcome.push(Entry::of_text(seq, Source::Summary, frame(transcript, &compacted.summary)));
    outcome.extend(files.into_iter().map(recall));
    outcome.extend_from_slice(kept);
    outcome
}

fn frame(transcript: &Transcript, summary: &str) -> String {
    let mut text = format!("{}\n{}\n", include_str!("compaction/frame.md"), summary.trim());
    if !transcript.plan.is_empty() {
        text.push_str("\nYour checklist:\n");
    }
    for step in &transcript.plan {
        let status = if step.status() == StepStatus::Unspecified {
            StepStatus::Pending
        } else {
            step.status()
        };
        let _ = writeln!(text, "- [{}] {}", name_of(status), step.text);
    }
    if transcript.turn.mode == Mode::Plan {
        text.push_str("\nYou are still in plan mode.\n");
    }
    text
}

fn recall(entry: &Entry) -> Entry {
    match (&entry.source, entry.parts.first().and_then(|part| part.kind.as_ref())) {
        (Source::Result { path: Some(path), .. }, Some(Kind::Result(result))) => {
            let text = format!(
                "{path}, as you last read it (a command may have changed it since):\n{}",
                result.output
            );
            Entry::of_text(entry.seq, Source::Recalled { path: path.clone() }, text)
        }
        _ => entry.clone(),
    }
}

/// The answer of a turn that did nothing else.
pub(crate) fn report(compacted: &SessionCompacted) -> String {
    let SessionCompacted { tokens_before, tokens_after, summary, .. } = compacted;
    match summary.is_empty() {
        true => "There is nothing to compact.".to_owned(),
        false => format!("Compacted from about {tokens_before} tokens to {tokens_after}."),
    }
}

/// Why the turn cannot go on.
pub(crate) fn too_large(size: &ContextSize) -> Problem {
    let ContextSize { total, window, system, tools, prompts, replies, results } = size;
    Problem::failed(format!(
        "the conversation does not fit the model's window of about {window} tokens, and compacting frees no more. \
         Of its {total} tokens, {system} are instructions, {tools} tools, {prompts} prompts and summary, \
         {replies} replies and {results} results"
    ))
    .hint("use a model with a larger window (or correct context_window), shorten AGENTS.md or the prompt, or set tools.disabled")
}
