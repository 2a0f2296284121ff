//! States as lines of styled text. Nothing here changes a state or touches the terminal.

mod agents;
mod call;
mod code;
mod composer;
mod diff;
mod entry;
mod graph;
mod layout;
mod live;
mod markdown;
mod menu;
pub(crate) mod page;
pub(crate) mod question;
mod status;
mod table;
mod theme;

pub(crate) use self::layout::{Line, Lines};
use crate::state::App;
use crate::state::conversation::Item;

/// What is redrawn: the lines under the scrollback, or a whole page.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Frame {
    pub(crate) lines: Lines,
    /// A row and a column. Unset where nothing is typed.
    pub(crate) cursor: Option<(usize, usize)>,
}

impl Frame {
    fn add(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.lines.extend(lines);
    }

    fn stack(&mut self, below: Self) {
        let cursor = below.cursor.map(|(row, column)| (self.lines.len() + row, column));
        self.cursor = cursor.or(self.cursor);
        self.lines.extend(below.lines);
    }

    /// Drops lines from the top.
    fn clip(mut self, height: usize) -> Self {
        let excess = self.lines.len().saturating_sub(height);
        self.lines.drain(..excess);
        self.cursor =
            self.cursor.and_then(|(row, column)| Some((row.checked_sub(excess)?, column)));
        self
    }
}

/// No line is wider than the terminal, and there are no more than it has.
pub(crate) fn frame(app: &App) -> Frame {
    let frame = match app.pages.last() {
        Some(open) => page::frame(app, open),
        None => live::frame(app),
    };
    let Frame { lines, cursor } = frame.clip(app.size.height);
    let lines = lines.into_iter().map(|line| layout::fit(line.spans, app.size.width)).collect();
    Frame { lines, cursor }
}

/// Finished items, as they go into the scrollback.
pub(crate) fn scrollback(items: &[Item], width: usize) -> Lines {
    items.iter().flat_map(|item| entry::item(item, width, entry::Detail::Brief)).collect()
}
