//! Earlier messages, to step through and to search.

#[derive(Debug, Default)]
pub(crate) struct History {
    /// Oldest first.
    messages: Vec<String>,
    /// While stepping: the message that is shown, and the draft that it stands in for.
    place: Option<(usize, String)>,
}

impl History {
    /// Those of earlier runs, which may arrive after the first of this one.
    pub(crate) fn load(&mut self, earlier: Vec<String>) {
        self.messages.splice(..0, earlier);
        self.place = None;
    }

    pub(super) fn add(&mut self, message: &str) {
        self.place = None;
        if self.messages.last().is_none_or(|last| last != message) {
            self.messages.push(message.to_owned());
        }
    }

    pub(super) fn older(&mut self, draft: String) -> Option<String> {
        let place = self.place.as_ref().map_or(self.messages.len(), |(place, _)| *place);
        let place = place.checked_sub(1)?;
        self.place = Some((place, self.place.take().map_or(draft, |(_, draft)| draft)));
        Some(self.messages[place].clone())
    }

    pub(super) fn newer(&mut self) -> Option<String> {
        let (place, draft) = self.place.take()?;
        let Some(message) = self.messages.get(place + 1) else { return Some(draft) };
        self.place = Some((place + 1, draft));
        Some(message.clone())
    }

    /// The messages that hold `words` in any case, newest first and each once.
    pub(super) fn search(&self, words: &str) -> Vec<String> {
        let (words, mut seen) = (words.to_lowercase(), std::collections::HashSet::new());
        let found = self.messages.iter().rev().filter(|it| it.to_lowercase().contains(&words));
        found.filter(|message| seen.insert(*message)).cloned().collect()
    }
}
