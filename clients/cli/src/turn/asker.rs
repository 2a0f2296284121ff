//! Puts open questions to the user, one at a time, or says how to answer them from elsewhere.

use std::future::pending;

use super::question::{Answer, describe, directions, prompt, read};
use super::screen::Screen;
use crate::progress::Question;
use crate::terminal::keyboard::Keyboard;
use crate::terminal::output::{aside, tell};

#[derive(Debug)]
pub(super) struct Asker {
    keyboard: Option<Keyboard>,
    /// The question whose prompt is on the terminal.
    asking: Option<Question>,
    /// The open questions that were printed for lack of a keyboard.
    announced: Vec<Question>,
}

impl Asker {
    pub(super) fn new() -> Self {
        Self { keyboard: Keyboard::find(), asking: None, announced: Vec::new() }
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

    /// Waits for the user's answer, and yields `None` when input has ended for good. Dropping the
    /// future loses nothing.
    pub(super) async fn answer(&mut self) -> Option<(Question, Answer)> {
        let (Some(keyboard), Some(asked)) = (&mut self.keyboard, &self.asking) else {
            return pending().await;
        };
        while let Some(line) = keyboard.line().await {
            match read(&line, asked) {
                Some(answer) => return Some((self.asking.take()?, answer)),
                None => keyboard.prompt(prompt(&asked.request)),
            }
        }
        tell("");
        (self.keyboard, self.asking) = (None, None);
        None
    }
}
