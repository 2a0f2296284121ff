//! The lines under the scrollback: what is going on, and then the input and the status line.

use stell_proto::v1::StepStatus;

use super::agents::{self, Columns};
use super::layout::{Line, Lines, Span, dotted, fit, hang, label, prose, rule, span};
use super::theme::{ACCENT, ALERT, CHOSEN, DIM, PLAIN, STRONG, spinner};
use super::{Frame, call, composer, entry, menu, question, status};
use crate::state::conversation::{AgentId, Entry, Phase, Seam, Standing};
use crate::state::{App, Link};
use crate::units;

/// The most that is laid out of a reply that is being written.
const DRAFT_BYTES: usize = 8192;
const CALLS: usize = 4;
const AGENT_ROWS: usize = 10;
const STRIP_LINES: usize = 2;

pub(super) fn frame(app: &App) -> Frame {
    let mut frame = Frame::default();
    let is_asking = app.asking.is_some() && app.menu.is_none();
    if matches!(app.link, Link::Live(_)) && !is_asking {
        frame.add(unfinished(app, AgentId::TOP));
    }
    frame.add(outgoing(app));
    if app.is_running() {
        frame.add(subagents(app, if is_asking { 0 } else { AGENT_ROWS.min(app.size.height / 3) }));
    }
    frame.add([Line::default()]);
    frame.add(activity(app).filter(|_| !is_asking));
    if let Some(open) = &app.menu {
        frame.stack(menu::frame(app, open));
        return frame;
    }
    frame.add(app.asking.iter().flat_map(|asking| question::panel(app, asking)));
    if question::is_cramped(app) {
        frame.stack(composer::frame(app));
        return frame;
    }
    frame.add([rule(app.size.width, DIM)]);
    frame.stack(composer::frame(app));
    frame.add([rule(app.size.width, DIM)]);
    match &app.composer.completion {
        Some(open) => frame.add(composer::completion(app, open)),
        None => frame.add([status::line(app)]),
    }
    frame
}

/// An agent's reply as it streams, its calls as they run, and the messages that it has yet to read.
pub(super) fn unfinished(app: &App, id: AgentId) -> Lines {
    let (transcript, width) = (&app.tree[id].transcript, app.size.width);
    let mut lines = Lines::new();
    let mut add = |is_joined: bool, more: Lines| {
        lines.extend((!is_joined && !more.is_empty()).then(Line::default));
        lines.extend(more);
    };
    if let Some(draft) = &transcript.draft {
        let text = draft.rest();
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(DRAFT_BYTES))..];
        if text.trim().is_empty() && !draft.reasoning.trim().is_empty() {
            let thought = agents::tail(&draft.reasoning, 2 * width.saturating_sub(12));
            add(
                false,
                hang(span("∴ ", DIM), prose(&thought, DIM.italic(), width.saturating_sub(2))),
            );
        }
        add(draft.seam == Seam::Line, entry::reply(end, draft.seam, width));
    }
    let calls =
        Vec::from_iter(transcript.calls.iter().filter(|it| it.is_open() && it.tool != "task"));
    let mut shown =
        Vec::from_iter(calls.iter().take(CALLS).flat_map(|it| call::open(it, app.now, width)));
    let more = calls.len().saturating_sub(CALLS);
    shown.extend((more > 0).then(|| span(format!("  and {more} more"), DIM).into()));
    add(false, shown);
    let unread = transcript.unread.iter().filter_map(|entry| match entry {
        Entry::Prompt { text, .. } => Some(waiting(text, " (read at the next step)", width)),
        _ => None,
    });
    add(false, unread.collect());
    lines
}

fn waiting(text: &str, note: &str, width: usize) -> Line {
    let text = fit(vec![label(text, DIM)], width.saturating_sub(2 + note.len()));
    [vec![span("› ", DIM)], text.spans, vec![span(note, DIM)]].concat().into()
}

fn outgoing(app: &App) -> Lines {
    let messages = app.outbox.messages.iter().map(|text| waiting(text, "", app.size.width));
    let mark = || span(format!("{} ", spinner(app.now)), ACCENT);
    let shells = app.outbox.shells.iter().map(|line| Line::from(vec![mark(), label(line, STRONG)]));
    let lines = Lines::from_iter(shells.chain(messages));
    (!lines.is_empty()).then(Line::default).into_iter().chain(lines).collect()
}

/// Those that have ended are in the scrollback. If the others are too many, those at work are shown.
fn subagents(app: &App, room: usize) -> Lines {
    let (tree, width) = (&app.tree, app.size.width.saturating_sub(2));
    let recent = Vec::from_iter(tree.recent());
    let mut rows = tree.outline(|id| tree[id].is_active());
    if rows.len() > room + 1 {
        rows = tree.outline(|id| matches!(tree.standing(id), Standing::Working | Standing::Asking));
    }
    if recent.iter().all(|&id| !tree[id].is_active()) {
        return Vec::new();
    }
    let rows = &rows[1..rows.len().min(room + 1)];
    let count = span(units::counted(recent.len(), "agent") + "  ", STRONG);
    let mut lines = vec![[vec![count], agents::tally(app, &recent)].concat().into()];
    if recent.len() > AGENT_ROWS {
        lines.extend(agents::strip(app, &recent, None, width).into_iter().take(STRIP_LINES));
    }
    let columns = Columns::new(app, rows, width);
    lines.extend(rows.iter().map(|row| columns.row(app, row)));
    [vec![Line::default()], hang(span("  ", PLAIN), lines)].concat()
}

fn activity(app: &App) -> Option<Line> {
    let top = app.tree.top();
    let step = top.transcript.plan.iter().find(|step| step.status() == StepStatus::InProgress);
    let is_thinking = top.transcript.draft.as_ref().is_some_and(|draft| draft.text.is_empty());
    let doing = match (&top.phase, step) {
        _ if !app.is_running() => return None,
        (Phase::Delayed(reason), _) => label(&format!("Waiting: {reason}"), ALERT),
        (Phase::Checking(command), _) => label(&format!("Checking: {command}"), CHOSEN),
        (_, Some(step)) => label(&step.text, CHOSEN),
        _ => span(if is_thinking { "Thinking" } else { "Working" }, CHOSEN),
    };
    let seconds = top.elapsed(app.now).unwrap_or_default().as_secs();
    let time = match seconds {
        0..10 => format!("{seconds}s"),
        _ => units::duration(std::time::Duration::from_secs(seconds)),
    };
    let agents = if app.tree.recent().next().is_some() { "ctrl-t agents" } else { "" };
    let notes: Vec<Span> = dotted([&time, "esc interrupts", agents].map(|it| span(it, DIM)));
    let doing =
        fit(vec![doing], app.size.width.saturating_sub(4 + super::layout::width_of(&notes)));
    let mark = span(format!("{} ", spinner(app.now)), ACCENT);
    Some([vec![mark], doing.spans, vec![span("  ", PLAIN)], notes].concat().into())
}
