//! A tool call: what it does, and a glimpse or all of what came of it.

use std::time::{Duration, SystemTime};

use ratatui::style::Style;
use stell_proto::v1::ToolFailure;

use super::diff;
use super::entry::Detail;
use super::layout::{Lines, Span, block, exact, fit, flow, hang, label, omitted, span, width_of};
use super::theme::{ACCENT, ALERT, BAD, DIM, GOOD, PLAIN, STRONG, spinner};
use crate::state::conversation::{Call, Progress};
use crate::wrap::Break;
use crate::{units, words};

const GLIMPSE_LINES: usize = 5;
const DIFF_LINES: usize = 20;
/// A call that is quicker is not worth a figure.
const NOTABLE: Duration = Duration::from_secs(1);

pub(super) fn title(call: &Call) -> Vec<Span> {
    vec![label(words::verb(&call.tool), STRONG), span(" ", PLAIN), label(&call.summary, PLAIN)]
}

fn heading(mark: Span, call: &Call, notes: Vec<Span>, width: usize) -> Lines {
    let title = fit(title(call), width.saturating_sub(2 + width_of(&notes)));
    vec![[vec![mark, span(" ", PLAIN)], title.spans, notes].concat().into()]
}

fn took(length: Duration) -> Vec<Span> {
    Vec::from_iter(
        (length >= NOTABLE).then(|| span(format!(" ({})", units::duration(length)), DIM)),
    )
}

pub(super) fn open(call: &Call, now: SystemTime, width: usize) -> Lines {
    let Progress::Running(since) = call.progress else {
        return heading(span("○", DIM), call, Vec::new(), width);
    };
    let notes = took(units::between(since, now));
    let lines = heading(span(spinner(now), ACCENT), call, notes, width);
    let text = block(&call.output.replace("\r\n", "\n").replace('\r', "\n"));
    let last = text.trim_end().lines().rev().take(GLIMPSE_LINES - 1);
    let mut last =
        Lines::from_iter(last.map(|it| fit(vec![span(it, DIM)], width.saturating_sub(4))));
    last.reverse();
    [lines, hang(span("  └ ", DIM), last)].concat()
}

pub(super) fn ended(call: &Call, width: usize, detail: Detail) -> Lines {
    let note = |text: &str| vec![span(format!(" ({text})"), ALERT)];
    let failed = |notes| heading(span("✗", BAD), call, notes, width);
    let (heading, body) = match call.progress {
        // Its output is only advice for the model.
        Progress::Failed(ToolFailure::Interrupted) => (failed(note("interrupted")), Vec::new()),
        Progress::Failed(cause) => {
            let notes = if cause == ToolFailure::Denied { note("denied") } else { Vec::new() };
            (failed(notes), output(&call.output, DIM, width, detail))
        }
        Progress::Done(length) => done(call, length, width, detail),
        Progress::Queued | Progress::Running(_) => Default::default(),
    };
    [heading, whole_command(call, width, detail), body].concat()
}

fn done(call: &Call, length: Duration, width: usize, detail: Detail) -> (Lines, Lines) {
    if let Some(patch) = diff::of_call(call) {
        let [added, removed] = diff::counts(&patch);
        let counts = [(added, '+', GOOD), (removed, '-', BAD)].into_iter().filter(|it| it.0 > 0);
        let notes = counts.map(|(count, sign, style)| span(format!(" {sign}{count}"), style));
        let shown = if detail == Detail::Brief { patch.len().min(DIFF_LINES) } else { patch.len() };
        let mut lines = diff::paint(&patch[..shown], width.saturating_sub(4));
        if detail == Detail::Brief && (shown < patch.len() || lines.len() > 2 * DIFF_LINES) {
            lines.truncate(2 * DIFF_LINES);
            lines.push(omitted((patch.len() - shown).max(1)));
        }
        let heading = heading(span("•", GOOD), call, notes.collect(), width);
        return (heading, hang(span("    ", PLAIN), lines));
    }
    let has_failed = words::tells_of_failure(&call.tool, &call.output);
    let mark = if has_failed { span("✗", BAD) } else { span("•", GOOD) };
    let is_folded = detail == Detail::Brief && call.is_lookup();
    let body = if is_folded { Vec::new() } else { output(&call.output, DIM, width, detail) };
    (heading(mark, call, took(length), width), body)
}

/// In the reader, a command line that its heading cannot hold.
fn whole_command(call: &Call, width: usize, detail: Detail) -> Lines {
    let arguments = Some(&call.arguments).filter(|_| detail == Detail::Full);
    let arguments = arguments.and_then(|it| serde_json::from_str::<serde_json::Value>(it).ok());
    match arguments.as_ref().and_then(|it| it["command"].as_str()) {
        Some(line) if line != call.summary || line.len() + 16 > width => {
            hang(span("  $ ", DIM), exact(line, PLAIN, width.saturating_sub(4)))
        }
        _ => Vec::new(),
    }
}

/// What a command or a call printed. In brief, that is its first line and its last few.
pub(super) fn output(text: &str, style: Style, width: usize, detail: Detail) -> Lines {
    // Of a line that was redrawn, such as a progress bar, the last state counts.
    let drawn =
        text.lines().map(|line| line.rsplit('\r').find(|it| !it.is_empty()).unwrap_or_default());
    let (text, room) = (block(&Vec::from_iter(drawn).join("\n")), width.saturating_sub(4));
    let lines = Vec::from_iter(text.trim_matches('\n').lines());
    let cut = |line: &&str| fit(vec![span(*line, style)], room);
    let shown = match (detail, lines.len()) {
        (Detail::Full, _) => {
            lines.iter().flat_map(|it| flow(&[span(*it, style)], room, Break::Anywhere)).collect()
        }
        (Detail::Brief, 1) if text.len() < GLIMPSE_LINES * room => {
            flow(&[span(lines[0], style)], room, Break::Words)
        }
        (Detail::Brief, ..=GLIMPSE_LINES) => lines.iter().map(cut).collect(),
        (Detail::Brief, length) => {
            let last = lines[length + 2 - GLIMPSE_LINES..].iter().map(cut);
            [cut(&lines[0]), omitted(length + 1 - GLIMPSE_LINES)].into_iter().chain(last).collect()
        }
    };
    hang(span("  └ ", DIM), shown)
}
