//! A list to pick from.

use super::layout::{Line, hang, label, prose, rule, span, window};
use super::theme::{ACCENT, CHOSEN, DIM, PLAIN, STRONG, spinner};
use super::{Frame, composer};
use crate::state::App;
use crate::state::menu::{Kind, Menu};

const ROWS: usize = 10;
const BODY_LINES: usize = 6;

pub(super) fn frame(app: &App, menu: &Menu) -> Frame {
    let (width, typed) = (app.size.width, menu.editor.text());
    let mut frame = Frame::default();
    frame.add([rule(width, ACCENT), label(&menu.title, STRONG).into()]);
    frame.add(menu.body.iter().flat_map(|text| prose(text, PLAIN, width)).take(BODY_LINES));
    let field = |hint| composer::field(&menu.editor, hint, app.text_width(), 1);
    frame.stack(match &menu.kind {
        Kind::Choice => Frame::default(),
        Kind::Models => field("Type to narrow the list, or any PROVIDER/MODEL"),
        Kind::Sessions { .. } => field("Search titles and conversations"),
        Kind::Lookup(_) => field("Type to narrow the list"),
        Kind::Key(_) => {
            let dots = typed.chars().count().min(app.text_width());
            let lines = hang(span("› ", CHOSEN), vec![span("•".repeat(dots), PLAIN).into()]);
            Frame { lines, cursor: Some((0, 2 + dots)) }
        }
    });
    frame.add([Line::default()]);

    let rows = menu.shown();
    let room = ROWS.min(app.size.height.saturating_sub(frame.lines.len() + 3)).max(1);
    let selected = menu.selected.min(rows.len().saturating_sub(1));
    let first = window(selected, rows.len(), room);
    let shown = rows.iter().skip(first).take(room).map(|row| (&*row.label, &*row.detail));
    match (&menu.waiting, &menu.kind) {
        (Some(waiting), _) => {
            frame.add([
                vec![span(spinner(app.now), ACCENT), span(format!(" {waiting}"), PLAIN)].into()
            ]);
        }
        (None, Kind::Key(_)) => drop(frame.lines.pop()),
        (None, _) if rows.is_empty() => frame.add([span("  Nothing was found", DIM).into()]),
        (None, _) => frame.add(composer::list(shown.collect(), selected - first, width)),
    }
    let place = format!("{} of {} · ", selected + 1, rows.len());
    let enter = if menu.waiting.is_none() { "enter confirms · " } else { "" };
    let place = if rows.len() > room { place.as_str() } else { "" };
    frame.add([rule(width, ACCENT), span(format!("  {place}{enter}esc closes"), DIM).into()]);
    frame
}
