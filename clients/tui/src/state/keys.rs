//! Who gets a key: a page, a menu, a question or the composer.

use super::App;
use super::conversation::{AgentId, Entry};
use super::exchange::{Effect, Job, Parting};
use super::input::Key;
use super::menu::{Action, Menu, Row};
use super::pages::Page;

/// A prompt may be 4 MiB, here as for `exec`.
const MAX_PASTE_BYTES: usize = 4 << 20;
const AGAIN: &str = "Press ctrl-c again to leave";

impl App {
    /// The columns that the composer has for text. Its mark and a cursor at the end take the rest.
    pub(crate) fn text_width(&self) -> usize {
        self.size.width.saturating_sub(4)
    }

    pub(super) fn key(&mut self, key: Key) {
        let was_warned = self.flash.take().is_some_and(|(text, _)| text == AGAIN);
        match key {
            Key::Ctrl('z') => self.effects.push(Effect::Suspend),
            Key::Ctrl('l') => self.effects.push(Effect::ClearScreen),
            _ if !self.pages.is_empty() => self.page_key(key),
            _ if self.menu.is_some() => self.menu_key(key),
            _ if self.composer.completion.is_none() && self.question_key(key) => {}
            Key::Ctrl('c') if !self.composer.is_empty() => drop(self.composer.take()),
            Key::Ctrl('c') if was_warned => self.leave(),
            Key::Ctrl('c') => {
                self.composer.completion = None;
                self.interrupt();
                self.flash(AGAIN);
            }
            Key::Ctrl('d') if self.composer.is_empty() => self.leave(),
            Key::Esc if self.composer.completion.is_none() => self.interrupt(),
            Key::Ctrl('o') => self.pages.push(Page::reader(AgentId::TOP)),
            Key::Ctrl('t') => self.show_agents(),
            Key::Ctrl('g') => self.effects.push(Effect::Edit(self.composer.text())),
            Key::BackTab => self.cycle_mode(),
            _ => self.compose(key),
        }
    }

    fn compose(&mut self, key: Key) {
        let (had_files, width) = (self.composer.wants_files(), self.text_width());
        if self.composer.key(key, width, &self.sources) {
            let message = self.composer.take();
            self.submit(message.trim_end());
        } else if self.composer.wants_files() && !had_files {
            self.start(Job::ListFiles(self.directory().to_owned()));
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        if text.len() > MAX_PASTE_BYTES {
            self.flash("That paste is over 4 MiB. Put it in a file, and name the file.");
        } else if let Some(page) = self.pages.last_mut() {
            page.paste(text);
        } else if self.menu.is_some() {
            self.paste_into_menu(text);
        } else {
            self.composer.paste(text);
        }
    }

    fn interrupt(&mut self) {
        if let Some(session) = self.link.session().filter(|_| self.tree.is_active()) {
            self.start(Job::Cancel(session.to_owned()));
        } else if self.outbox.is_sending() {
            self.outbox.is_called_off = true;
        } else if !self.outbox.shells.is_empty() {
            self.outbox.shells.clear();
            self.effects.push(Effect::EndShells);
            self.note(Entry::warning("Interrupted."));
        }
    }

    pub(super) fn leave(&mut self) {
        if !self.is_running() {
            return self.effects.push(Effect::Quit(Parting::LetRun));
        }
        let way_back = (self.aim)("`stell resume` returns to it");
        let rows = vec![
            Row::new("Let it go on", way_back, Action::Quit(Parting::LetRun)),
            Row::new("Stop it", "and all its subagents", Action::Quit(Parting::Cancel)),
            Row::new("Stay", "", Action::Close),
        ];
        self.menu = Some(Menu::choice("The agent is still at work", rows));
    }
}
