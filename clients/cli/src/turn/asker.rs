//! Puts open questions to the user, one at a time, or says how to answer them from elsewhere.
//! In a chat, a line that answers no question is a message.

use std::future::pending;

use super::question::{Answer, describe, directions, prompt, read};
use super::screen::Screen;
use crate::progress::Question;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output::{aside, tell};

#[derive(Debug)]
pub(super) enum Input {
    Answer(Box<Question>, Answer),
    Message(String),
    /// No more will come.
    End,
}

#[derive(Debug)]
pub(super) struct Asker {
    keyboard: Option<Keyboard>,
    takes_messages: bool,
    /// Where messages come from if there is no keyboard. Its lines never answer a question.
    pipe: Option<Keyboard>,
    /// The question whose prompt is on the terminal.
    asking: Option<Question>,
    /// The open questions that were printed for lack of a keyboard.
    announced: Vec<Question>,
}

impl Asker {
    pub(super) fn new() -> Self {
        Self {
            keyboard: Keyboard::find(),
            takes_messages: false,
            pipe: None,
            asking: None,
            announced: Vec::new(),
        }
    }

    pub(super) fn take_messages(&mut self) {
        (self.takes_messages, self.pipe) = (true, self.keyboard.is_none().then(Keyboard::default));
    }

    /// While it is, nothing else may be written to the terminal.
    pub(super) fn is_asking(&self) -> bool {
        self.asking.is_some()
    }

    /// Withdraws a question that is no longer open, and puts the next.
    pub(super) fn update(&mut self, open: &[Question], screen: &mut Screen) {
        let Some(keyboard) = &mut self.keyboard else { return self.announce(open, screen) };
        if self.asking.take_if(|asked| !open.contains(asked)).is_some() {
            keyboard.drop_typed();
            tell(aside(" (withdrawn)").dim());
        }
        if let (None, Some(next)) = (&self.asking, open.first()) {
            screen.clear();
            tell(describe(next));
            keyboard.prompt(prompt(&next.request));
            self.asking = Some(next.clone());
        }
    }

    fn announce(&mut self, open: &[Question], screen: &mut Screen) {
        for question in open.iter().filter(|question| !self.announced.contains(question)) {
            screen.clear();
            tell(describe(question));
            tell(directions(question));
        }
        open.clone_into(&mut self.announced);
    }

    /// Dropping the future loses nothing.
    pub(super) async fn input(&mut self) -> Input {
        let source = self.keyboard.as_mut().or(self.pipe.as_mut());
        let Some(keyboard) = source.filter(|_| self.takes_messages || self.asking.is_some()) else {
            return pending().await;
        };
        while let Some(line) = keyboard.line().await {
            match self.asking.take() {
                None if line.is_empty() => {}
                None => return Input::Message(line),
                Some(asked) => match read(&line, &asked) {
                    Some(answer) => return Input::Answer(Box::new(asked), answer),
                    None => keyboard.prompt(prompt(&self.asking.insert(asked).request)),
                },
            }
        }
        if self.asking.take().is_some() {
            tell("");
        }
        (self.keyboard, self.pipe) = (None, None);
        Input::End
    }
}
