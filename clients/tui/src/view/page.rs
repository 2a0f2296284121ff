//! What fills the whole screen: a heading, a body, and a last line with the keys or a prompt.

use super::entry::{self, Detail};
use super::layout::{Line, Lines, dotted, label, rule, span, spread};
use super::theme::{ALERT, ASKING, BAD, DIM, GOOD, PLAIN, STRONG};
use super::{Frame, agents, composer, diff, graph, live, status};
use crate::state::App;
use crate::state::pages::{Content, Page, Prompt};
use crate::state::scroll::Document;
use crate::units::counted;

/// A diff is laid out in blocks of this many lines.
const BLOCK_LINES: usize = 64;
/// The heading, the last line, and a rule for each.
const FRAME_LINES: usize = 4;

pub(super) fn frame(app: &App, page: &Page) -> Frame {
    let (width, footer) = (app.size.width, footer(app, page));
    let height = app.size.height.saturating_sub(FRAME_LINES - 1 + footer.lines.len());
    let (heading, mut body) = match &page.content {
        Content::Graph(filter) => (graph::heading(app, *filter), graph::body(app, page, height)),
        _ => (heading(app, page), document(app, page).window(page.scroll)),
    };
    body.resize(height, Line::default());
    let mut frame = Frame { lines: vec![heading, rule(width, DIM)], cursor: None };
    frame.add(body);
    frame.add([match app.open_questions().count() {
        0 => rule(width, DIM),
        open => {
            let note = format!("── {} for you: ctrl-t goes there ", counted(open, "question"));
            span(format!("{note:─<width$}"), ASKING).into()
        }
    }]);
    frame.stack(footer);
    frame
}

pub(crate) fn document<'a>(app: &'a App, page: &'a Page) -> Document<'a> {
    let (width, height) = (app.size.width, app.size.height.saturating_sub(FRAME_LINES));
    if let Content::Diff { lines, .. } = &page.content {
        let block = move |place| lines.chunks(BLOCK_LINES).nth(place).unwrap_or_default();
        let lay_out = Box::new(move |place| diff::paint(block(place), width));
        return Document { blocks: lines.len().div_ceil(BLOCK_LINES), lay_out, height };
    }
    let items = &app.tree[page.agent].transcript.items;
    let lay_out = move |place: usize| -> Lines {
        match items.get(place) {
            Some(item) => entry::item(item, width, Detail::Full),
            None => live::unfinished(app, page.agent),
        }
    };
    Document { blocks: items.len() + 1, lay_out: Box::new(lay_out), height }
}

fn heading(app: &App, page: &Page) -> Line {
    let (agent, width) = (&app.tree[page.agent], app.size.width);
    if let Content::Diff { title, files, lines } = &page.content {
        let [added, removed] = diff::counts(lines);
        let size = vec![
            span(counted(*files, "file"), DIM),
            span(format!(" +{added}"), GOOD),
            span(format!(" -{removed}"), BAD),
        ];
        return spread(vec![label(title, STRONG)], size, width);
    }
    let mark = [agents::mark(app.tree.standing(page.agent)), span(" ", PLAIN)];
    let name = [label(&agent.name, STRONG), span("  ", PLAIN)];
    let left = [&mark[..], &name, &agents::action(app, page.agent, width / 2)].concat();
    let right =
        [vec![agents::verdict(agent.verdict), span(" ", PLAIN)], status::spending(agent.spending)];
    spread(left, right.concat(), width)
}

fn footer(app: &App, page: &Page) -> Frame {
    let name = &app.tree[page.agent].name;
    let keys: &[&str] = match page.content {
        Content::Graph(_) => &["enter read", "m message", "d diff", "x cancel", "tab filter"],
        Content::Reader => &["↑↓ scroll", "m message", "d diff", "x cancel"],
        Content::Diff { .. } => &["↑↓ scroll", "g start", "G end"],
    };
    let flash = app.flash.as_ref().map(|(text, _)| Line::from(label(text, ALERT)));
    let line = match (&page.prompt, flash) {
        (Some(Prompt::Message(editor)), flash) => {
            let hint = format!("A message for {name}");
            let mut frame = Frame { lines: Vec::from_iter(flash), cursor: None };
            frame.stack(composer::field(editor, &hint, app.text_width(), 3));
            return frame;
        }
        (Some(Prompt::Cancel), _) => {
            label(&format!("Press x again to cancel {name} and all under it"), ALERT).into()
        }
        (None, Some(flash)) => flash,
        (None, None) => dotted(["esc back"].iter().chain(keys).map(|key| span(*key, DIM))).into(),
    };
    Frame { lines: vec![line], cursor: None }
}
