//! The message that is being written, with its pastes, history and completion.

use super::completion::Subject;
use super::history::History;
use super::{Completion, Editor, Key, Sources};
use crate::text::{Shape, clean};
use crate::units;

/// A longer paste is shown as a label.
const PASTE_LINES: usize = 8;
const PASTE_BYTES: usize = 1000;
const PAGE: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Composer {
    pub(crate) editor: Editor,
    pub(crate) completion: Option<Completion>,
    pub(crate) history: History,
    /// Each label, and the text that it stands for.
    pastes: Vec<(String, String)>,
}

impl Composer {
    pub(crate) fn is_empty(&self) -> bool {
        self.editor.text().is_empty()
    }

    pub(crate) fn wants_files(&self) -> bool {
        self.completion.as_ref().is_some_and(|it| it.subject == Subject::File)
    }

    /// The message as it would be sent.
    pub(crate) fn text(&self) -> String {
        let (mut text, mut rest) = (String::new(), self.editor.text());
        let first = |rest: &str| {
            let found = self.pastes.iter().filter_map(|it| Some((rest.find(&it.0)?, it)));
            found.min_by_key(|(start, _)| *start)
        };
        while let Some((start, (label, pasted))) = first(rest) {
            text.extend([&rest[..start], pasted]);
            rest = &rest[start + label.len()..];
        }
        text + rest
    }

    /// Empties it, and gives the message, which the history keeps.
    pub(crate) fn take(&mut self) -> String {
        let text = self.text();
        if !text.trim().is_empty() {
            self.history.add(&text);
        }
        (self.editor, self.completion, self.pastes) = Default::default();
        text
    }

    pub(crate) fn set(&mut self, text: &str) {
        self.editor.set("");
        self.paste(text);
    }

    pub(crate) fn paste(&mut self, text: &str) {
        // Terminals paste a line break as a carriage return.
        let text = clean(&text.replace("\r\n", "\n").replace('\r', "\n"), Shape::Block);
        let lines = text.lines().count();
        self.completion = None;
        if lines <= PASTE_LINES && text.len() <= PASTE_BYTES {
            return self.editor.insert(&text);
        }
        let label = format!("[Paste {}: {}]", self.pastes.len() + 1, units::counted(lines, "line"));
        self.editor.insert(&label);
        self.editor.atoms.push(label.clone());
        self.pastes.push((label, text));
    }

    /// Says whether the message is to be sent.
    pub(crate) fn key(&mut self, key: Key, width: usize, sources: &Sources) -> bool {
        if let Some(is_sent) = self.choose(key, sources) {
            return is_sent;
        }
        let before = self.editor.before_cursor();
        match key {
            Key::Enter if before.ends_with('\\') => self.editor.replace_last(1, "\n"),
            Key::Enter => return true,
            Key::Ctrl('r') => self.completion = Some(Completion::of_history(Vec::new())),
            Key::Up | Key::Down => {
                self.step(key, width);
                return false;
            }
            _ => self.editor.key(key),
        }
        self.complete(sources);
        false
    }

    fn step(&mut self, key: Key, width: usize) {
        self.completion = None;
        if self.editor.climb(if key == Key::Up { -1 } else { 1 }, width) {
            return;
        }
        let draft = self.text();
        let recalled =
            if key == Key::Up { self.history.older(draft) } else { self.history.newer() };
        recalled.inspect(|message| self.set(message));
    }

    /// Brings the list up to date with the text.
    pub(crate) fn complete(&mut self, sources: &Sources) {
        self.completion = match &self.completion {
            Some(open) if open.is_search() => {
                Some(Completion::of_history(self.history.search(self.editor.text())))
            }
            _ => Completion::of_word(self.editor.before_cursor(), sources),
        };
    }

    /// Unset if the key is not for the list. Otherwise says whether the message is to be sent.
    fn choose(&mut self, key: Key, sources: &Sources) -> Option<bool> {
        let open = self.completion.as_mut()?;
        let key = if key == Key::Ctrl('r') && open.is_search() { Key::Down } else { key };
        if let Some(selected) = key.moves(open.selected, open.offers.len(), PAGE) {
            open.selected = selected;
            return Some(false);
        }
        let offer = open.offers.get(open.selected).map(|offer| offer.text.clone());
        let (subject, length) = (open.subject, open.length);
        match (key, offer) {
            (Key::Enter | Key::Tab, Some(offer)) if subject == Subject::History => self.set(&offer),
            (Key::Tab, Some(folder)) if folder.ends_with('/') => {
                self.editor.replace_last(length, &clean(&folder, Shape::Exact));
                self.complete(sources);
                return Some(false);
            }
            (Key::Enter | Key::Tab, Some(offer)) => {
                self.editor.replace_last(length, &(clean(&offer, Shape::Exact) + " "));
            }
            (Key::Enter, None) if subject == Subject::History => {}
            (Key::Esc, _) => {}
            _ => return None,
        }
        self.completion = None;
        Some(key == Key::Enter && subject == Subject::Command)
    }
}
