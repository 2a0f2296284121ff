//! The text that is being typed, and the list of completions under it.

use super::Frame;
use super::layout::{Line, Lines, cell, hang, label, span, width_of, window};
use super::theme::{CHOSEN, DIM, PLAIN};
use crate::state::App;
use crate::state::asking::Stage;
use crate::state::input::{Completion, Editor};
use crate::wrap::TAB;

const OFFERS: usize = 8;

pub(super) fn frame(app: &App) -> Frame {
    let hint = match (&app.asking, &app.composer.completion) {
        (_, Some(open)) if open.is_search() => "Search your earlier messages",
        (Some(asking), _) if asking.stage == Stage::Explaining => {
            "Tell the agent what to do instead"
        }
        (Some(asking), _) if asking.takes_words() => "Your own answer",
        (Some(_), _) => "",
        _ if app.is_running() => "Type to steer",
        _ => "Ask for anything, or / for commands, @ for files, ! for a shell",
    };
    let rows = if app.asking.is_some() { 1 } else { app.size.height / 3 };
    field(&app.composer.editor, hint, app.text_width(), rows.max(1))
}

/// At most `height` of an editor's rows, around its cursor. `hint` shows while it is empty.
pub(super) fn field(editor: &Editor, hint: &str, width: usize, height: usize) -> Frame {
    let (text, rows) = (editor.text(), editor.rows(width));
    let (row, column) = editor.place(&rows);
    let first = window(row, rows.len(), height);
    let shown = rows.into_iter().skip(first).take(height);
    let lines = match text {
        "" => vec![label(hint, DIM).into()],
        _ => shown.map(|row| span(text[row].replace('\t', TAB), PLAIN).into()).collect(),
    };
    Frame { lines: hang(span("› ", CHOSEN), lines), cursor: Some((row - first, column + 2)) }
}

pub(super) fn completion(app: &App, open: &Completion) -> Lines {
    if open.offers.is_empty() {
        return vec![span("  Nothing matches", DIM).into()];
    }
    let room = OFFERS.min(app.size.height / 3).max(1);
    let first = window(open.selected, open.offers.len(), room);
    let offers = open.offers.iter().skip(first).take(room);
    list(offers.map(|it| (&*it.text, &*it.detail)).collect(), open.selected - first, app.size.width)
}

/// Rows of a label and its detail, of which one is selected.
pub(super) fn list(rows: Vec<(&str, &str)>, selected: usize, width: usize) -> Lines {
    let widest = |text: &str| width_of(&[label(text, PLAIN)]);
    let labels = rows.iter().map(|(text, _)| widest(text)).max().unwrap_or_default();
    let details = rows.iter().map(|(_, detail)| widest(detail)).max().unwrap_or_default();
    let room = labels.min(width.saturating_sub(4 + details).max(width / 2));
    let line = |(place, (text, detail)): (usize, (&str, &str))| {
        let (mark, style) = if place == selected { ("❯ ", CHOSEN) } else { ("  ", PLAIN) };
        let detail = vec![span("  ", PLAIN), label(detail, DIM)];
        Line::from([vec![span(mark, style)], cell(vec![label(text, style)], room), detail].concat())
    };
    rows.into_iter().enumerate().map(line).collect()
}
