//! Making room in the conversation: choosing what goes, and what stands in its place.

pub(crate) mod keepsakes;
pub(crate) mod summary;

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use stell_proto::v1::part::Kind;
use stell_proto::v1::{Author, ContextSize, Mode, SessionCompacted, StepStatus};
use stell_proto::{Problem, name_of};

use crate::conversation::{Entry, Source, Touch};
use crate::transcript::Transcript;

const FULL_PERCENT: u64 = 85;
/// The replies that stay, each with its results, at each attempt in a row. There is no fourth.
const KEPT_REPLIES: [usize; 3] = [4, 1, 0];
const RECALLED_FILES: usize = 5;
const MAX_KEEPSAKE_TOKENS: u64 = 25_000;
/// How the error begins by which the log tells that a prompt could not be sent.
pub(crate) const PROMPT_TOO_LARGE: &str = "the prompt does not fit the model's window";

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
    let is_outcome = |entry: &Entry| matches!(entry.source, Source::Summary | Source::Keepsakes);
    let frees_room = |entry: &Entry| !is_request(&entry) && (attempt > 0 || !is_outcome(entry));
    entries[..dropped].iter().any(frees_room).then_some(())?;
    let mut recalled_seqs: Vec<_> =
        entries[..dropped].iter().filter(is_request).map(|entry| entry.seq).collect();
    let budget = (room / 4).min(MAX_KEEPSAKE_TOKENS) >> attempt;
    recalled_seqs.extend(transcript.keepsakes.choose(&staying(transcript, dropped), budget));
    recalled_seqs.extend(recent_files(
        transcript,
        dropped,
        if attempt == 0 { room / 8 } else { 0 },
    ));
    let kept_from_seq = entries.get(dropped).map_or(0, |entry| entry.seq);
    Some(Cut { dropped, kept_from_seq, recalled_seqs })
}

fn staying(transcript: &Transcript, dropped: usize) -> Vec<&Entry> {
    transcript.conversation.entries[dropped..].iter().chain(&transcript.inbox).collect()
}

/// The last readings among the entries that go, of files that no file tool has touched since.
fn recent_files(transcript: &Transcript, dropped: usize, mut budget: u64) -> Vec<u64> {
    let (mut seen, mut chosen) = (HashSet::new(), Vec::new());
    let directory = Path::new(&transcript.session.directory);
    for (at, entry) in transcript.conversation.entries.iter().enumerate().rev() {
        let known = seen.len();
        seen.extend(entry.paths().iter().map(|path| directory.join(path)));
        let is_reading = !matches!(entry.source, Source::Result(Touch::Wrote(_)));
        let is_wanted =
            seen.len() > known && is_reading && at < dropped && chosen.len() < RECALLED_FILES;
        if is_wanted && entry.tokens <= budget {
            budget -= entry.tokens;
            chosen.push(entry.seq);
        }
    }
    chosen
}

/// The conversation after a compaction: the request word for word, the summary, keepsakes, files,
/// and the rest.
pub(crate) fn outcome(
    transcript: &Transcript,
    seq: u64,
    compacted: &SessionCompacted,
) -> Vec<Entry> {
    let (entries, chosen) = (&transcript.conversation.entries, &compacted.recalled_seqs);
    let cut = entries.iter().position(|entry| entry.seq == compacted.kept_from_seq);
    let (dropped, kept) = entries.split_at(cut.unwrap_or(entries.len()));
    let recalled = || dropped.iter().filter(|entry| chosen.contains(&entry.seq));
    let is_prompt =
        |entry: &&Entry| matches!(entry.source, Source::Message(by) if by != Author::Stell);

    let mut outcome: Vec<_> = recalled().filter(is_prompt).cloned().collect();
    outcome.push(Entry::of_text(seq, Source::Summary, frame(transcript, &compacted.summary)));
    let keepsakes = transcript.keepsakes.show(&staying(transcript, dropped.len()), chosen);
    if !keepsakes.is_empty() {
        outcome.push(Entry::of_text(seq, Source::Keepsakes, keepsakes));
    }
    outcome.extend(recalled().filter_map(recall_file));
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

fn recall_file(entry: &Entry) -> Option<Entry> {
    match (&entry.source, entry.parts.first().and_then(|part| part.kind.as_ref())) {
        (Source::Result(Touch::Read(path)), Some(Kind::Result(result))) => {
            let text = format!(
                "{path}, as you last read it (a command may have changed it since):\n{}",
                result.output
            );
            Some(Entry::of_text(entry.seq, Source::Recalled { path: path.clone() }, text))
        }
        (Source::Recalled { .. }, _) => Some(entry.clone()),
        _ => None,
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

/// Why a compaction would be in vain. `size` is that of a request with nothing but the prompt.
pub(crate) fn prompt_too_large(size: &ContextSize) -> Problem {
    let ContextSize { total, window, system, tools, prompts, .. } = size;
    Problem::failed(format!(
        "{PROMPT_TOO_LARGE} of about {window} tokens. Even without the conversation the request \
         would have {total}: {system} of instructions, {tools} of tools and {prompts} of the prompt"
    ))
    .hint("send a shorter prompt in its place, or `stell resume --model` with a larger window")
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
