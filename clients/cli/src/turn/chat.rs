//! Staying with one agent across its turns, and passing it what the user types.

use std::future::pending;

use futures::TryStreamExt;
use futures::stream::BoxStream;
use stell_connection::{Connection, Extent, Update, Watch};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Caller, Event, Overrides, Prompt, PromptRequest, Session, TaskKind};

use crate::terminal::keyboard::Keyboard;

pub(super) struct Chat {
    session: String,
    /// For a subagent: the events of its parent, which say when its task is over for good.
    parents: Option<BoxStream<'static, Result<Update, Problem>>>,
    task: Task,
    /// What was chosen for the last turn of a top session. The supervisor sees to a subagent's.
    chosen: Overrides,
    /// The last event of the session that has been shown, and the last that is known to exist.
    shown_seq: u64,
    known_seq: u64,
    has_input: bool,
}

/// A subagent's task, as a fold over its parent's events.
#[derive(Debug, Default)]
struct Task {
    /// The numbers of all teammates that have not been stopped.
    teammates: Vec<u32>,
    number: u32,
    has_ended: bool,
}

impl Chat {
    pub(super) fn new(connection: &Connection, session: &Session) -> Self {
        let follow = |parent: &String| {
            let (session, extent) = (parent.clone(), Extent::Live);
            connection.follow(Watch {
                session,
                after_seq: 0,
                descendants: false,
                extent,
                caller: None,
            })
        };
        Self {
            session: session.id.clone(),
            parents: session.parent.as_ref().map(follow),
            task: Task::default(),
            chosen: Overrides::default(),
            shown_seq: 0,
            known_seq: session.seq,
            has_input: true,
        }
    }

    pub(super) fn note(&mut self, event: &Event) {
        if event.session == self.session {
            self.shown_seq = self.shown_seq.max(event.seq);
            if let (Some(data), None) = (&event.data, &self.parents) {
                self.chosen.note_choices(data);
            }
        }
    }

    pub(super) fn end_input(&mut self) {
        self.has_input = false;
    }

    /// Whether no turn can follow the one that has ended, or none that this user could start.
    pub(super) fn is_over(&self) -> bool {
        let is_dismissed = self.task.has_ended && !self.task.teammates.contains(&self.task.number);
        (is_dismissed || !self.has_input) && self.shown_seq >= self.known_seq
    }

    /// Takes in the parent's next event. Dropping the future loses nothing.
    pub(super) async fn hear_parent(&mut self) -> Result<(), Problem> {
        let Some(parents) = &mut self.parents else { return pending().await };
        let update =
            parents.try_next().await?.ok_or_else(|| Problem::failed("the events have ended"))?;
        let (Update::Event(event), task) = (update, &mut self.task) else { return Ok(()) };
        match event.data {
            Some(Data::TaskCreated(it)) if it.kind() == TaskKind::Teammate => {
                task.teammates.push(it.task)
            }
            Some(Data::TaskUpdated(it)) if it.cancelled => {
                task.teammates.retain(|mate| *mate != it.task)
            }
            Some(Data::TaskStarted(it)) if it.child == self.session => {
                (task.number, task.has_ended) = (it.task, false);
            }
            Some(Data::TaskEnded(it)) if it.child == self.session => {
                (task.has_ended, self.known_seq) = (true, self.known_seq.max(it.last_seq));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) async fn say(
        &mut self,
        connection: &Connection,
        caller: Option<Caller>,
        text: String,
    ) -> Result<(), Problem> {
        let (overrides, unattended) = (Some(self.chosen.clone()), Keyboard::find().is_none());
        let prompt = Some(Prompt { text, overrides, unattended, ..Prompt::default() });
        let request = PromptRequest { session: self.session.clone(), caller, prompt };
        let session = connection.sessions().prompt(request).await?.into_inner().session;
        self.known_seq = self.known_seq.max(session.unwrap_or_default().seq);
        Ok(())
    }
}
