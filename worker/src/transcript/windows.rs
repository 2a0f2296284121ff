//! What overflows have shown of each model's window, so that no later turn runs into it again.

use std::collections::HashMap;

use stell_proto::v1::CompactionCause;
use stell_proto::v1::event::Data;

#[derive(Debug, Default)]
pub(crate) struct Windows {
    lessons: HashMap<String, Lesson>,
    /// That of the last turn.
    model: String,
    /// The window that the last request was built for, or zero.
    believed: u64,
}

#[derive(Debug)]
struct Lesson {
    window: u64,
    /// What the window was said to be when that proved wrong, or zero.
    stated: u64,
}

/// The smaller of two windows, of which zero is not known.
pub(crate) fn narrower(a: u64, b: u64) -> u64 {
    [a, b].into_iter().filter(|known| *known > 0).min().unwrap_or(0)
}

impl Windows {
    pub(super) fn apply(&mut self, data: &Data) {
        match data {
            Data::TurnStarted(started) => self.model.clone_from(&started.model),
            Data::ContextBuilt(context) => self.believed = context.size.unwrap_or_default().window,
            Data::SessionCompacted(compacted) if compacted.cause() == CompactionCause::Overflow => {
                let heeded = |old: &&Lesson| (1..=old.window).contains(&self.believed);
                let old = self.lessons.get(&self.model).filter(heeded);
                let stated = old.map_or(self.believed, |old| old.stated);
                let window = narrower(self.believed, compacted.tokens_before);
                self.lessons.insert(self.model.clone(), Lesson { window, stated });
            }
            _ => {}
        }
    }

    /// The window of the last turn's model. A figure that has changed since the overflow is believed.
    pub(crate) fn correct(&self, stated: u64) -> u64 {
        let lesson = self.lessons.get(&self.model).filter(|it| [0, it.stated].contains(&stated));
        narrower(stated, lesson.map_or(0, |lesson| lesson.window))
    }
}
