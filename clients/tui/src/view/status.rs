//! The last line: the model, the mode, the sandbox, the branch, the context, the cost and the inbox.

use stell_proto::v1::{ContextSize, Mode, SandboxLevel};

use super::layout::{Line, Span, dotted, label, span, spread, width_of};
use super::theme::{ACCENT, ALERT, ASKING, BAD, DIM, PLAIN};
use crate::state::conversation::Spending;
use crate::state::{App, Link};
use crate::{units, words};

const METER_CELLS: u64 = 5;

pub(super) fn line(app: &App) -> Line {
    let (top, width) = (app.tree.top(), app.size.width);
    let note = match (&app.flash, &app.link) {
        (Some((text, _)), _) => Some(text.as_str()),
        (None, Link::Lost(_)) => Some("Not connected. Your next message connects again."),
        _ => app.outage.as_deref(),
    };
    if let Some(note) = note {
        return vec![span("  ", PLAIN), label(note, ALERT)].into();
    }
    let level = match app.overrides.sandbox() {
        SandboxLevel::Unspecified => app.setup.sandbox.clone(),
        level => words::sandbox(level),
    };
    let style = if level == "unrestricted" || top.tier == "none" { BAD } else { DIM };
    let mut right =
        [top.context.map(meter).unwrap_or_default(), cost(app.tree.spending())].concat();
    if let count @ 1.. = app.inbox_count() {
        right.extend((!right.is_empty()).then(|| span(" · ", DIM)));
        right.push(span(format!("inbox {count}"), ASKING));
    }
    let left = |model: &str, unit: &str| {
        let sandbox = match top.tier.as_str() {
            "" => label(&level, style),
            tier => label(&format!("{level} ({tier}{unit})"), style),
        };
        let host = label(app.remote.as_deref().unwrap_or_default(), ACCENT);
        let parts = [host, mode(app.mode()), label(model, DIM), sandbox, label(&app.branch, DIM)];
        [vec![span("  ", PLAIN)], dotted(parts)].concat()
    };
    // The provider's name is the first to go.
    let short = app.model().rsplit('/').next().unwrap_or_default();
    let mut wordings = [left(app.model(), " tier"), left(short, " tier")].into_iter();
    let fitting = wordings.find(|left| width_of(left) + width_of(&right) + 2 <= width);
    spread(fitting.unwrap_or_else(|| left(short, "")), right, width)
}

fn mode(mode: Mode) -> Span {
    match mode {
        Mode::Unspecified => Span::default(),
        Mode::Auto => span(words::mode(mode), PLAIN),
        Mode::Bypass => span(words::mode(mode), BAD.bold()),
        Mode::Plan | Mode::Ask | Mode::AcceptEdits => span(words::mode(mode), ACCENT.bold()),
    }
}

fn meter(ContextSize { total, window, .. }: ContextSize) -> Vec<Span> {
    let Some(percent) = total.saturating_mul(100).checked_div(window) else {
        return vec![span(format!("{} context", units::rounded(total)), DIM)];
    };
    let full = (percent.min(100) * METER_CELLS).div_ceil(100);
    let style = if percent < 75 { DIM } else { ALERT };
    let cells = "▰".repeat(full as usize) + &"▱".repeat((METER_CELLS - full) as usize);
    vec![span(format!("{cells} {percent}%"), style)]
}

/// Where prices are not set, the tokens stand in for the cost.
fn cost(spending: Spending) -> Vec<Span> {
    let text = match spending {
        Spending { tokens: 0, .. } => return Vec::new(),
        Spending { tokens, cost: None } => format!(" · {} tokens", units::rounded(tokens)),
        Spending { cost, .. } => format!(" · cost {}", units::cost(cost)),
    };
    vec![span(text, DIM)]
}

pub(super) fn spending(spending: Spending) -> Vec<Span> {
    if spending.tokens == 0 {
        return Vec::new();
    }
    let cost = spending.cost.map(|cost| format!("cost {}", units::cost(Some(cost))));
    let tokens = format!("{} tokens", units::rounded(spending.tokens));
    dotted([tokens, cost.unwrap_or_default()].map(|it| span(it, DIM)))
}
