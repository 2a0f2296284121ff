//! Messages on their way to the supervisor. They go one at a time, so that they keep their order
//! and only the first makes a session.

use std::collections::VecDeque;

use stell_proto::Problem;

use super::conversation::{Entry, Question};
use super::exchange::{Job, Words};
use super::{App, Link};

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    /// As they were typed. One that starts with `!` is a command line.
    pub(crate) messages: VecDeque<String>,
    /// The user's command lines that are running.
    pub(crate) shells: Vec<String>,
    /// Slash commands that wait for a fresh list of commands.
    pub(super) unknown: Vec<String>,
    /// Questions whose answers are on their way.
    pub(super) answered: Vec<Question>,
    stage: Stage,
    /// The user has interrupted a turn that had not yet begun.
    pub(super) is_called_off: bool,
}

/// Where the first message is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Waiting,
    Sending,
}

impl Outbox {
    pub(super) fn is_sending(&self) -> bool {
        self.stage == Stage::Sending
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.is_sending() || !self.shells.is_empty()
    }
}

impl App {
    pub(super) fn submit(&mut self, message: &str) {
        if message.trim_start_matches('!').trim().is_empty() {
            return;
        }
        self.start(Job::Remember(message.to_owned()));
        if !self.run_command(message) {
            self.outbox.messages.push_back(message.to_owned());
        }
    }

    pub(super) fn words(&self, text: &str) -> Words {
        let (directory, overrides) = (Some(self.directory().to_owned()), self.overrides.clone());
        Words { text: text.to_owned(), directory, overrides }
    }

    /// Sends the next message, if its time has come.
    pub(super) fn dispatch(&mut self) {
        let is_ready = self.setup.is_surveyed && self.menu.is_none();
        while is_ready && !self.outbox.is_sending() {
            let Some(message) = self.outbox.messages.front() else { return };
            let command = message.strip_prefix('!').map(|line| line.trim().to_owned());
            let words = self.words(message);
            let job = match (self.link.clone(), command) {
                (Link::Loading(_), _) => return,
                (Link::Lost(session), _) => return self.attach(session),
                (Link::None, command) => Job::Create {
                    words: command.is_none().then_some(words),
                    in_worktree: self.in_worktree,
                },
                (Link::Live(session), None) => {
                    let running = self.tree.top().turn.overrides.clone().unwrap_or_default();
                    Job::Send { session, words, running: self.is_running().then(|| running.into()) }
                }
                (Link::Live(session), Some(command)) => {
                    self.outbox.messages.pop_front();
                    self.outbox.shells.push(command.clone());
                    self.start(Job::Shell { session, command, overrides: words.overrides });
                    continue;
                }
            };
            self.outbox.stage = Stage::Sending;
            self.start(job);
        }
    }

    pub(super) fn created(&mut self, session: String) {
        self.attach(session);
        self.sent();
    }

    pub(super) fn sent(&mut self) {
        self.outbox.stage = Stage::Waiting;
        self.outbox.messages.pop_front_if(|message| !message.starts_with('!'));
        if let Some(session) = self.link.session().filter(|_| self.outbox.is_called_off) {
            self.start(Job::Cancel(session.to_owned()));
        }
        self.outbox.is_called_off = false;
    }

    /// The message goes back into the composer. Those behind it may depend on it, and go back too.
    pub(super) fn not_sent(&mut self, problem: &Problem) {
        (self.outbox.stage, self.outbox.is_called_off) = (Stage::Waiting, false);
        let messages = Vec::from_iter(self.outbox.messages.drain(..));
        self.give_back(&messages.join("\n"));
        self.note(Entry::failure(problem));
    }

    pub(super) fn give_back(&mut self, message: &str) {
        let draft = self.composer.text();
        self.composer.set(format!("{message}\n{draft}").trim_matches('\n'));
    }
}
