//! Answering the oldest open question.
//!
//! A question takes no keys until it is armed: it has been on the screen, with an empty composer and
//! a still keyboard, for a moment. Then only Enter answers, and words typed at an approval still go
//! to the agent as a message.

use std::time::{Duration, SystemTime};

use stell_proto::v1::Reply;

use super::conversation::{Question, Request};
use super::exchange::{Answer, Job};
use super::input::Key;
use super::{App, Link};
use crate::{units, view};

const STILLNESS: Duration = Duration::from_millis(400);

#[derive(Debug)]
pub(crate) struct Asking {
    pub(crate) question: Question,
    pub(crate) stage: Stage,
    selected: usize,
    /// The first line of its subject that is shown.
    pub(crate) scroll: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// In sight since then.
    Unarmed(SystemTime),
    Armed,
    /// The composer holds the reason for a refusal.
    Explaining,
}

#[derive(Debug)]
pub(crate) struct Choice {
    pub(crate) label: String,
    /// Unset for a refusal whose reason is yet to be typed.
    reply: Option<Reply>,
}

impl Asking {
    pub(crate) fn choices(&self) -> Vec<Choice> {
        let choice = |(label, reply): (&str, _)| Choice { label: label.to_owned(), reply };
        let (yes, no) = (Some(Reply::Once), Some(Reply::Deny));
        let choices = match &self.question.request {
            Request::Words(asked) => asked.choices.iter().map(|it| (it.as_str(), yes)).collect(),
            _ if self.question.is_plan() => {
                vec![("Yes, carry it out", yes), ("No", no), ("No, and say what to change", None)]
            }
            Request::Permission(request) => {
                let lasting = [
                    ("Yes, and for the rest of this session", Some(Reply::Session)),
                    ("Yes, and always in this project", Some(Reply::Always)),
                ];
                let lasting = lasting.into_iter().filter(|_| !request.rules.is_empty());
                let refusals = [("No", no), ("No, and say why", None)];
                [("Yes", yes)].into_iter().chain(lasting).chain(refusals).collect()
            }
        };
        choices.into_iter().map(choice).collect()
    }

    /// The choice that Enter would take, with this in the composer.
    pub(crate) fn chosen(&self, typed: &str) -> Option<usize> {
        let place = match typed {
            _ if self.stage != Stage::Armed => None,
            "" => Some(self.selected),
            typed => {
                // A choice that is itself a number comes before the one in that place.
                let number = typed.parse::<usize>().ok()?;
                self.choices()
                    .iter()
                    .position(|it| it.label.trim() == typed)
                    .or(number.checked_sub(1))
            }
        };
        place.filter(|&place| place < self.choices().len())
    }

    /// Whether what is typed is the answer.
    pub(crate) fn takes_words(&self) -> bool {
        match self.stage {
            Stage::Unarmed(_) => false,
            Stage::Armed => matches!(self.question.request, Request::Words(_)),
            Stage::Explaining => true,
        }
    }
}

impl App {
    pub(crate) fn open_questions(&self) -> impl Iterator<Item = &Question> {
        let is_live = matches!(self.link, Link::Live(_));
        self.tree.questions.iter().filter(move |it| is_live && !self.outbox.answered.contains(it))
    }

    pub(super) fn track_question(&mut self) {
        self.outbox.answered.retain(|question| self.tree.questions.contains(question));
        let (oldest, shown) = (self.open_questions().next(), self.asking.as_ref());
        if oldest != shown.map(|asking| &asking.question) {
            let (stage, is_first) = (Stage::Unarmed(self.now), shown.is_none());
            let ask = |question| Asking { question, stage, selected: 0, scroll: 0 };
            let was_choosing =
                shown.is_some_and(|it| it.chosen(self.composer.editor.text()).is_some());
            self.asking = oldest.cloned().map(ask);
            if was_choosing {
                self.composer.set("");
            }
            if is_first {
                self.notify("stell needs an answer");
            }
        }
        if let Some(asking) = &mut self.asking
            && (self.menu.is_some() || !self.pages.is_empty())
        {
            asking.stage = Stage::Unarmed(self.now);
        }
    }

    pub(super) fn arm(&mut self) {
        if let Some(asking) = &mut self.asking
            && let Stage::Unarmed(since) = asking.stage
            && self.composer.is_empty()
            && units::between(since.max(self.last_key), self.now) >= STILLNESS
        {
            asking.stage = Stage::Armed;
            self.disarm_if_out_of_sight();
        }
    }

    pub(super) fn disarm_if_out_of_sight(&mut self) {
        let fits = self.asking.as_ref().is_none_or(|asking| view::question::fits(self, asking));
        if let Some(asking) = self.asking.as_mut().filter(|_| !fits) {
            asking.stage = Stage::Unarmed(self.now);
        }
    }

    /// Says whether the key was for the question.
    pub(super) fn question_key(&mut self, key: Key) -> bool {
        let Some(shown) = &self.asking else { return false };
        if matches!(key, Key::PageUp | Key::PageDown) {
            let (page, last) = view::question::paging(self, shown);
            let scroll = key.moves(shown.scroll, last + 1, page).unwrap_or_default();
            self.asking.iter_mut().for_each(|asking| asking.scroll = scroll);
            return true;
        }
        let Some(asking) = &mut self.asking else { return false };
        let (typed, choices) = (self.composer.editor.text(), asking.choices());
        let name = typed.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
        let is_a_command = typed.starts_with('!')
            || self.sources.commands.iter().any(|it| Some(&*it.name) == name);
        match (key, asking.chosen(typed)) {
            (Key::Up | Key::Down, Some(chosen)) => {
                asking.selected = key.moves(chosen, choices.len(), 1).unwrap_or(chosen);
                self.composer.set("");
            }
            (Key::Enter, Some(chosen)) => {
                self.composer.set("");
                match (choices[chosen].reply, &asking.question.request) {
                    (Some(reply), Request::Words(_)) => {
                        self.answer(reply, choices[chosen].label.clone());
                    }
                    (Some(reply), _) => self.answer(reply, String::new()),
                    (None, _) => asking.stage = Stage::Explaining,
                }
            }
            (Key::Enter, None)
                if asking.takes_words() && !typed.trim().is_empty() && !is_a_command =>
            {
                let text = self.composer.take();
                self.answer(Reply::Deny, text);
            }
            (Key::Esc, _) if asking.stage == Stage::Explaining => asking.stage = Stage::Armed,
            _ => return false,
        }
        true
    }

    fn answer(&mut self, reply: Reply, text: String) {
        let Some(Asking { question, .. }) = &self.asking else { return };
        self.outbox.answered.push(question.clone());
        self.start(Job::Answer(question.clone().into(), Answer { reply, text }));
    }
}
