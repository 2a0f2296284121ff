//! The finished pieces of a conversation.

use stell_proto::VERSION;
use stell_proto::v1::{PlanStep, StepStatus, TaskEnded, TaskOutcome, Verdict, VerifyCompleted};

use super::layout::{Line, Lines, dotted, exact, fit, hang, label, prefix, prose, span};
use super::theme::{ACCENT, ALERT, BAD, CHOSEN, DIM, GOOD, PLAIN, STRONG};
use super::{agents, call, markdown};
use crate::state::conversation::{Entry, Item, Seam, Standing, Tone};
use crate::{units, words};

const PROMPT_LINES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    /// Reasoning, long output and stell's messages to the agent are folded.
    Brief,
    Full,
}

pub(super) fn item(item: &Item, width: usize, detail: Detail) -> Lines {
    let gap = (!item.is_joined).then(Line::default);
    gap.into_iter().chain(entry(&item.entry, width, detail)).collect()
}

pub(super) fn entry(entry: &Entry, width: usize, detail: Detail) -> Lines {
    let room = width.saturating_sub(2);
    match entry {
        Entry::Banner(directory) => {
            let name = [span("stell ", CHOSEN), span(format!("{VERSION} · "), DIM)];
            let keys = span("/help has the keys · shift-tab changes the mode · ctrl-d leaves", DIM);
            vec![
                fit([&name[..], &[label(directory, PLAIN)]].concat(), width),
                fit(vec![keys], width),
            ]
        }
        Entry::Prompt { text, images } => {
            let mut lines = prose(text, STRONG, room);
            if detail == Detail::Brief && lines.len() > PROMPT_LINES + 1 {
                let rest = lines.drain(PROMPT_LINES..).count();
                lines.push(super::layout::omitted(rest));
            }
            let attached = format!("with {}", units::counted(*images, "image"));
            lines.extend((*images > 0).then(|| span(attached, DIM).into()));
            hang(span("› ", CHOSEN), lines)
        }
        Entry::Message(text) if detail == Detail::Brief => {
            vec![fit(vec![span("» ", DIM), label(text, DIM)], width)]
        }
        Entry::Message(text) => hang(span("» ", DIM), prose(text, PLAIN, room)),
        Entry::Shell(text) => shell(text, width),
        Entry::Reasoning(text) if detail == Detail::Brief => {
            vec![fit(vec![span("∴ Thought: ", DIM), label(text, DIM.italic())], width)]
        }
        Entry::Reasoning(text) => hang(span("∴ ", DIM), prose(text.trim(), DIM.italic(), room)),
        Entry::Reply { text, seam } => reply(text, *seam, width),
        Entry::Call(it) => call::ended(it, width, detail),
        Entry::Checklist(steps) => checklist(steps, width),
        Entry::Proposal(plan) => {
            let body = prefix(&span("│ ", ACCENT), markdown::render(plan, room));
            [vec![span("The agent's plan", CHOSEN).into()], body].concat()
        }
        Entry::Task { name, ended } => task(name, ended, width, detail),
        Entry::Check(it) => check(it, width, detail),
        Entry::Report(text) => hang(span("  ", PLAIN), markdown::render(text, room)),
        Entry::Listing(heading, lines) => {
            let lines = lines.iter().flat_map(|line| exact(line, PLAIN, room)).collect();
            [prose(heading, STRONG, width), prefix(&span("│ ", DIM), lines)].concat()
        }
        Entry::Note(Tone::Quiet, text) => hang(span("· ", DIM), prose(text, DIM, room)),
        Entry::Note(Tone::Warning, text) => hang(span("! ", ALERT), prose(text, PLAIN, room)),
        Entry::Note(Tone::Failure, text) => hang(span("✗ ", BAD), prose(text, BAD, room)),
    }
}

pub(super) fn reply(text: &str, seam: Seam, width: usize) -> Lines {
    let mark = if seam == Seam::Start { "● " } else { "  " };
    hang(span(mark, PLAIN), markdown::render(text, width.saturating_sub(2)))
}

/// The user asked for this output, so none of it is folded.
fn shell(text: &str, width: usize) -> Lines {
    // The first line is for the model, and says how the command ended.
    let (opening, rest) = text.split_once("\n$ ").unwrap_or(("", text));
    let (command, output) = rest.split_once('\n').unwrap_or((rest, ""));
    let ending = opening.split_once("which ").map(|(_, it)| it.trim_end_matches(':'));
    let failure = ending.filter(|it| !it.ends_with("status 0"));
    let failure = Vec::from_iter(failure.map(|it| label(&format!("It {it}."), BAD).into()));
    let command = hang(span("! ", CHOSEN), prose(command, STRONG, width.saturating_sub(2)));
    let output = call::output(output, PLAIN, width, Detail::Full);
    [command, output, hang(span("    ", PLAIN), failure)].concat()
}

fn checklist(steps: &[PlanStep], width: usize) -> Lines {
    let done = steps.iter().filter(|step| step.status() == StepStatus::Completed).count();
    let count = span(format!(" {done} of {} done", steps.len()), DIM);
    let step = |step: &PlanStep| {
        let (mark, style) = match step.status() {
            StepStatus::Completed => (span("  ✓ ", GOOD), DIM),
            StepStatus::InProgress => (span("  ▸ ", CHOSEN), STRONG),
            StepStatus::Pending | StepStatus::Unspecified => (span("  ○ ", DIM), PLAIN),
        };
        hang(mark, prose(&step.text, style, width.saturating_sub(4)))
    };
    let heading = Line::from(vec![span("• ", GOOD), span("Plan", STRONG), count]);
    [heading].into_iter().chain(steps.iter().flat_map(step)).collect()
}

fn task(name: &str, ended: &TaskEnded, width: usize, detail: Detail) -> Lines {
    let standing = Standing::of(ended.outcome());
    let paths = if ended.conflicts.is_empty() { &ended.paths } else { &ended.conflicts };
    let is_unfolded = detail == Detail::Full || ended.outcome() == TaskOutcome::Failed;
    let about =
        if paths.is_empty() && !is_unfolded { ended.report.clone() } else { paths.join(", ") };
    let facts = dotted([
        label(name, STRONG),
        span(words::outcome(ended.outcome()), PLAIN),
        agents::verdict(ended.verdict()),
        label(&about, DIM),
    ]);
    let mark = vec![span("  ", PLAIN), agents::mark(standing), span(" ", PLAIN)];
    let kept = ended.branches.iter().chain([&ended.worktree]).filter(|place| !place.is_empty());
    let mut notes = Vec::from_iter(kept.map(|place| format!("Its work is kept in {place}.")));
    notes.push(ended.note.clone());
    if is_unfolded {
        notes.extend([ended.report.clone(), ended.evidence.clone()]);
    }
    let notes = notes.iter().filter(|note| !note.is_empty());
    let notes = notes.flat_map(|note| prose(note, DIM, width.saturating_sub(4))).collect();
    [vec![fit([mark, facts].concat(), width)], hang(span("    ", PLAIN), notes)].concat()
}

fn check(check: &VerifyCompleted, width: usize, detail: Detail) -> Lines {
    let has_passed = check.verdict() == Verdict::Pass;
    let mark = if has_passed { span("✓ ", GOOD) } else { span("✗ ", BAD) };
    let facts = dotted([agents::verdict(check.verdict()), label(&check.command, PLAIN)]);
    let heading = fit([vec![mark, span("Check ", STRONG)], facts].concat(), width);
    let output = if has_passed && detail == Detail::Brief { "" } else { &check.output };
    [vec![heading], call::output(output, DIM, width, detail)].concat()
}
