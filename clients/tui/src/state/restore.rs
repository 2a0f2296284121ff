//! Undo and redo: a dry run, the user's yes, and then the real one.

use stell_proto::v1::Restoration;

use super::App;
use super::conversation::Entry;
use super::exchange::{Direction, Job, Pass, Restore};
use super::menu::{Action, Menu, Row};
use crate::units::counted;

const NAMED_FILES: usize = 5;

impl App {
    pub(super) fn restore(&mut self, restore: Restore) {
        self.on_session(|session| Job::Restore(session, restore));
    }

    /// A real run that meets new clashes changes nothing, and is put to the user again.
    pub(super) fn restored(&mut self, restore: Restore, restoration: Restoration) {
        let Restoration { applied, paths, clashes, conversation, warnings } = restoration;
        if applied {
            return;
        }
        warnings.into_iter().for_each(|warning| self.note(Entry::warning(warning)));
        let (title, verb) = match restore.direction {
            Direction::Undo(_) => ("Take back the last turn?", "Undo"),
            Direction::Redo => ("Take back the last undo?", "Redo"),
        };
        let mut body =
            Vec::from_iter(conversation.then(|| "Restores the conversation.".to_owned()));
        body.extend(listed("Restores", &paths));
        body.extend(listed("Later edits clash, so it leaves alone", &clashes));
        let pass = if clashes.is_empty() { Pass::Real } else { Pass::AroundClashes };
        let rows = vec![
            Row::new(verb, "", Action::Restore(Restore { pass, ..restore })),
            Row::new("Leave all as it is", "", Action::Close),
        ];
        self.menu = Some(Menu { body, ..Menu::choice(title, rows) });
    }
}

fn listed(opening: &str, paths: &[String]) -> Option<String> {
    let (files, named) = (counted(paths.len(), "file"), &paths[..paths.len().min(NAMED_FILES)]);
    let more = if named.len() < paths.len() { ", …" } else { "" };
    (!paths.is_empty()).then(|| format!("{opening} {files}: {}{more}", named.join(", ")))
}
