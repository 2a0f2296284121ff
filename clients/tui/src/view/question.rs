//! A question: who asks, exactly what and why, and the answers.

use super::layout::{Line, Lines, exact, hang, label, prefix, prose, rule, span, spread, window};
use super::theme::{ALERT, ASKING, CHOSEN, DIM, PLAIN, STRONG};
use super::{diff, markdown};
use crate::state::App;
use crate::state::asking::{Asking, Stage};
use crate::state::conversation::{AgentId, Request};
use crate::words;
use stell_proto::v1::PermissionRequested;

/// The panel's rule, heading, place, gap and last line, and the composer and status line under it.
const OTHER_LINES: usize = 9;
/// A reason and rules that are longer are paged with the subject.
const PINNED_LINES: usize = 5;
/// The composer's two rules and the status line, which a low window does without.
const TRIMMINGS: usize = 3;
const LOW_WINDOW: usize = 20;

/// Whether all but the question gives way.
pub(super) fn is_cramped(app: &App) -> bool {
    app.asking.is_some() && app.size.height < LOW_WINDOW
}

/// Whether there is room for who asks and for some of the subject.
pub(crate) fn fits(app: &App, asking: &Asking) -> bool {
    taken(app, asking) < app.size.height
}

pub(super) fn panel(app: &App, asking: &Asking) -> Lines {
    let (width, body) = (app.size.width, body(app, asking));
    let room = room(app, asking);
    let first = asking.scroll.min(body.len().saturating_sub(room));
    let mut lines = vec![rule(width, ASKING), heading(app, asking)];
    lines.extend(body.iter().skip(first).take(room).cloned());
    if body.len() > room {
        let shown = format!("  lines {} to {} of {}", first + 1, first + room, body.len());
        lines.push(span(shown + " · pgup and pgdn show the rest", ALERT).into());
    }
    lines.extend(
        Some(grounds(app, asking)).filter(|lines| is_pinned(app, lines)).unwrap_or_default(),
    );
    lines.push(Line::default());
    lines.extend(choices(app, asking));
    lines.push(span(format!("  {}", directions(app, asking)), DIM).into());
    lines
}

/// How many lines of the subject are in sight, and the last that can be the first of them.
pub(crate) fn paging(app: &App, asking: &Asking) -> (usize, usize) {
    let room = room(app, asking);
    (room, body(app, asking).len().saturating_sub(room))
}

fn room(app: &App, asking: &Asking) -> usize {
    app.size.height.saturating_sub(taken(app, asking)).max(1)
}

fn taken(app: &App, asking: &Asking) -> usize {
    let pinned = Some(grounds(app, asking))
        .filter(|lines| is_pinned(app, lines))
        .map_or(0, |lines| lines.len());
    let spared = if is_cramped(app) { TRIMMINGS } else { 0 };
    OTHER_LINES - spared + pinned + choices(app, asking).len()
}

/// Why a permission is asked for, and what a lasting yes would allow.
fn grounds(app: &App, asking: &Asking) -> Lines {
    let request = match &asking.question.request {
        Request::Permission(request) if !asking.question.is_plan() => request,
        _ => return Vec::new(),
    };
    let reason = Some(("Why", &request.reason)).filter(|(_, text)| !text.is_empty());
    let facts = reason.into_iter().chain(request.rules.iter().map(|rule| ("Rule", rule)));
    let room = app.size.width.saturating_sub(8);
    facts
        .flat_map(|(name, text)| hang(span(format!("  {name:<6}"), DIM), exact(text, PLAIN, room)))
        .collect()
}

fn is_pinned(app: &App, grounds: &Lines) -> bool {
    !is_cramped(app) && grounds.len() <= PINNED_LINES
}

fn heading(app: &App, asking: &Asking) -> Line {
    let who = match asking.question.agent {
        AgentId::TOP => "The agent".to_owned(),
        id => format!("Subagent {}", app.tree[id].name),
    };
    let what = match &asking.question.request {
        Request::Words(_) => "has a question".to_owned(),
        _ if asking.question.is_plan() => "asks to carry out the plan above".to_owned(),
        Request::Permission(request) => match words::verb(&request.tool) {
            "Run" | "Start" => "asks to run a command".to_owned(),
            "Write" | "Edit" | "Patch" => "asks to make this change".to_owned(),
            verb if verb == request.tool => format!("asks to use {verb}"),
            verb => format!("asks to {}", verb.to_lowercase()),
        },
    };
    let left = vec![span("? ", ASKING), label(&format!("{who} {what}"), STRONG)];
    match app.open_questions().count() {
        ..=1 => left.into(),
        open => spread(left, vec![span(format!("1 of {open}"), ASKING)], app.size.width),
    }
}

fn body(app: &App, asking: &Asking) -> Lines {
    let room = app.size.width.saturating_sub(4);
    // The bar keeps an agent's words from passing for stell's own.
    let quoted = |lines| prefix(&span("  │ ", DIM), lines);
    match &asking.question.request {
        _ if asking.question.is_plan() => Vec::new(),
        Request::Words(asked) => quoted(markdown::render(&asked.text, room)),
        Request::Permission(request) => {
            let paged = Some(grounds(app, asking)).filter(|lines| !is_pinned(app, lines));
            [quoted(subject(app, asking.question.agent, request)), paged.unwrap_or_default()]
                .concat()
        }
    }
}

fn subject(app: &App, id: AgentId, request: &PermissionRequested) -> Lines {
    let (agent, room) = (&app.tree[id], app.size.width.saturating_sub(4));
    let call = agent.transcript.call(&request.call_id);
    let Some(patch) = call.and_then(diff::of_call) else {
        let mut lines = exact(&request.subject, STRONG, room);
        // A subject that is only the tool's name says nothing of what it would do.
        let arguments = call.filter(|call| call.tool == request.subject);
        lines.extend(arguments.into_iter().flat_map(|call| exact(&call.arguments, PLAIN, room)));
        return lines;
    };
    let workspace = format!("{}/", agent.created.workspace);
    let path = request.subject.strip_prefix(&workspace).filter(|_| workspace != "/");
    let mut lines = exact(path.unwrap_or(&request.subject), STRONG, room);
    if request.tool == "write_file" {
        lines.extend(prose("This replaces all that the file may hold:", DIM, room));
    }
    [lines, diff::paint(&patch, room)].concat()
}

fn choices(app: &App, asking: &Asking) -> Lines {
    let (chosen, choices) = (asking.chosen(app.composer.editor.text()), asking.choices());
    let room = if is_cramped(app) { (app.size.height / 4).max(1) } else { app.size.height / 3 };
    let first = window(chosen.unwrap_or_default(), choices.len(), room);
    let rest = if asking.stage == Stage::Armed { PLAIN } else { DIM };
    let shown = choices.iter().enumerate().skip(first).take(room);
    let lines = shown.flat_map(|(place, choice)| {
        let (mark, style) = if Some(place) == chosen { ('❯', CHOSEN) } else { (' ', rest) };
        let text =
            prose(&label(&choice.label, style).content, style, app.size.width.saturating_sub(6));
        hang(span(format!("{mark} {}. ", place + 1), style), text.into_iter().take(2).collect())
    });
    lines.collect()
}

fn directions(app: &App, asking: &Asking) -> &'static str {
    let (is_typed, is_chosen) =
        (!app.composer.is_empty(), asking.chosen(app.composer.editor.text()));
    match asking.stage {
        Stage::Unarmed(_) if !fits(app, asking) => "Enlarge the window to answer",
        Stage::Unarmed(_) if is_typed => "Send or clear your message, and then answer",
        Stage::Unarmed(_) => "",
        Stage::Explaining => "enter refuses with your words · esc goes back",
        Stage::Armed if is_chosen.is_some() => {
            "↑↓ or a number chooses · enter answers · esc interrupts"
        }
        Stage::Armed if asking.takes_words() => "enter answers with your words · esc interrupts",
        Stage::Armed => "enter sends your words as a message, and answers nothing",
    }
}
