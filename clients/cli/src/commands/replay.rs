//! `stell replay`: a session as it looked while it ran, with the user's words in their places.

use clap::Args;
use console::{Term, style};
use futures::TryStreamExt;
use stell_connection::{Extent, Update, Watch};
use stell_proto::v1::event::Data;
use stell_proto::v1::{Author, Decider, Event, Purpose, Session};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::progress::{Kind, Progress, Step};
use crate::target::aimed;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, units};
use crate::turn::{PLAIN_WIDTH, describe_question};

/// Print a session again from its log, as a transcript
///
/// It shows each turn: the prompt, the steps of the agent and its subagents, questions with their
/// answers, and the result. Nothing is run. `stell log` has every event, whole.
#[derive(Debug, Args)]
pub(crate) struct Replay {
    /// The session
    id: String,
}

impl Client for Replay {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let session = connection.session(&self.id).await?;
        let mut updates = connection.follow(Watch {
            session: session.id.clone(),
            after_seq: 0,
            descendants: true,
            extent: Extent::Stored,
            caller: None,
        });
        // Steps are styled for stderr, and here they go to stdout.
        console::set_colors_enabled_stderr(console::colors_enabled());
        output::line(style(clean(&session.title, Shape::Line)).bold())?;
        output::line(style(clean(&session.workspace, Shape::Exact)).dim())?;
        let mut transcript = Transcript {
            progress: Progress::new(&session.id, &session.title),
            width: Term::stdout().size_checked().map_or(PLAIN_WIDTH, |size| size.1.into()),
            turns: 0,
            said: String::new(),
            session,
        };
        while let Some(update) = updates.try_next().await? {
            match update {
                Update::Event(event) => {
                    transcript.tell(&event).iter().try_for_each(output::line)?
                }
                Update::Notice(notice) | Update::Lost(notice) => output::warn(&notice),
                Update::CaughtUp | Update::Reconnected(_) => {}
            }
        }
        if transcript.turns > 0 && transcript.progress.ending().is_none() {
            let id = &transcript.session.id;
            let advice = aimed(&format!("not ended: `stell attach {id}` follows it"));
            output::line(transcript.note(advice))?;
        }
        Ok(())
    }
}

struct Transcript {
    session: Session,
    /// Of the turn that is being read.
    progress: Progress,
    width: usize,
    turns: usize,
    /// The agent's last reply without calls, which the turn's answer usually repeats.
    said: String,
}

impl Transcript {
    fn tell(&mut self, event: &Event) -> Vec<String> {
        let Some(data) = &event.data else { return Vec::new() };
        let is_own = event.session == self.session.id;
        if is_own && matches!(data, Data::TurnStarted(_)) {
            self.progress = Progress::new(&self.session.id, &self.session.title);
            self.said.clear();
            self.turns += 1;
        }
        let step = self.progress.apply(event).filter(|step| step.kind != Kind::Began);
        let mut lines = Vec::from_iter(step.map(|step| step.render(self.width)));
        lines.extend(self.dialogue(event, data));
        if is_own {
            lines.extend(self.frame(event, data));
        }
        lines
    }

    /// Any agent's questions, and their answers.
    fn dialogue(&self, event: &Event, data: &Data) -> Option<String> {
        match data {
            Data::PermissionRequested(_) | Data::UserAsked(_) => {
                let newest = self.progress.questions().last();
                newest.filter(|it| it.session == event.session).map(describe_question)
            }
            Data::PermissionResolved(it) if it.decided_by() == Decider::User => {
                Some(spoken(if it.allowed { "Allowed." } else { "Refused." }))
            }
            Data::UserAnswered(answer) => Some(spoken(&answer.text)),
            _ => None,
        }
    }

    /// What stands around the steps: prompts, answers, and what the user did between turns.
    fn frame(&mut self, event: &Event, data: &Data) -> Vec<String> {
        let mut lines = match data {
            Data::SessionCreated(it) if !it.forked_from.is_empty() => {
                let (id, seq) = (&it.forked_from, it.forked_seq);
                vec![self.note(format!("forked from session {id}, after its event {seq}"))]
            }
            Data::TurnStarted(_) => {
                let time = event.time.unwrap_or_default();
                let time = prost_types::Timestamp { nanos: 0, ..time };
                vec![format!("\n{}", style(format!("Turn {} · {time}", self.turns)).bold())]
            }
            Data::UserMessage(it)
                if it.author() != Author::Stell && it.purpose() != Purpose::Mail =>
            {
                let images =
                    (!it.images.is_empty()).then(|| units::counted(it.images.len(), "image"));
                [spoken(&it.text)].into_iter().chain(images.map(|it| self.note(it))).collect()
            }
            Data::ModelCompleted(it) if it.parts.iter().all(|part| part.as_call().is_none()) => {
                self.say(&it.parts.iter().filter_map(|part| part.as_text()).collect::<String>())
            }
            Data::TurnCompleted(turn) if turn.answer.trim() != self.said => self.say(&turn.answer),
            Data::TurnFailed(turn) => {
                vec![Step::new(Kind::Failed, &turn.message).render(usize::MAX / 2)]
            }
            Data::RestoreStarted(it) => {
                vec![self.note(if it.redo {
                    "the last undo was taken back"
                } else {
                    "undone by the user"
                })]
            }
            _ => Vec::new(),
        };
        if data.ends_turn() {
            lines.push(style(self.progress.summary(units::moment(event.time))).dim().to_string());
            lines.extend(self.progress.verdict());
        }
        lines
    }

    fn say(&mut self, text: &str) -> Vec<String> {
        text.trim().clone_into(&mut self.said);
        Vec::from_iter((!self.said.is_empty()).then(|| clean(&self.said, Shape::Block)))
    }

    fn note(&self, text: impl Into<String>) -> String {
        Step::new(Kind::Note, text).render(self.width)
    }
}

/// The words of whoever directs the agent.
fn spoken(text: &str) -> String {
    let text = clean(text, Shape::Block);
    let lines = text.lines().map(|line| format!("{} {line}", style('>').cyan().bold()));
    Vec::from_iter(lines).join("\n")
}
