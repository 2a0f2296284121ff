//! Reading the session's events into its transcript: those of the past, and then each as it comes.

use futures::{StreamExt, TryStreamExt};
use stell_connection::{Connection, Extent, Update, Watch};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{self, Change, CheckpointCreated, DiffRequest, Event};

use super::Session;
use crate::patch;
use crate::transcript::Transcript;

/// Beyond this, a call keeps the diffs that its arguments give.
const MAX_PATCH_BYTES: usize = 256 << 10;

impl Session {
    /// Reads the log to its end and stays with it. What it holds is shown only if `shows_past`.
    pub(super) async fn follow(
        &mut self,
        connection: &Connection,
        shows_past: bool,
    ) -> Result<(), Problem> {
        let mut updates = connection.follow(Watch {
            session: self.id.to_string(),
            after_seq: self.transcript.seq(),
            descendants: true,
            extent: Extent::StoredThenLive,
            caller: Some(self.place.caller.clone()),
        });
        loop {
            match updates.next().await {
                Some(Ok(Update::CaughtUp)) => break,
                update => self.take(update).await?,
            }
            if shows_past {
                self.flush();
            } else {
                self.transcript.take_updates();
            }
        }
        (self.updates, self.transcript.is_live) = (Some(updates), true);
        Ok(())
    }

    /// Folds all that has happened, so that no older event can undo what a request is about to do.
    pub(super) async fn catch_up(&mut self) -> Result<(Connection, v1::Session), Problem> {
        let connection = self.connector.connect().await?;
        let summary = connection.session(&self.id.0).await?;
        while self.transcript.seq() < summary.seq
            && let Some(updates) = &mut self.updates
        {
            let update = updates.next().await;
            if let Err(problem) = self.take(update).await {
                self.lose(problem);
            }
            self.flush();
            self.end_prompts();
        }
        if self.updates.is_none() {
            self.follow(&connection, true).await?;
        }
        Ok((connection, summary))
    }

    pub(super) async fn take(
        &mut self,
        update: Option<Result<Update, Problem>>,
    ) -> Result<(), Problem> {
        match update.ok_or_else(|| Problem::failed("the events have ended"))?? {
            Update::Event(event) => {
                if event.session == *self.id.0 {
                    self.observe(&event).await;
                }
                self.transcript.apply(&event);
            }
            Update::Notice(notice) | Update::Lost(notice) => self.transcript.warn(&notice),
            Update::Reconnected(_) if self.editor.is_apart => {
                self.transcript.warn("connected again")
            }
            Update::CaughtUp | Update::Reconnected(_) => {}
        }
        Ok(())
    }

    /// No more events will come, so nothing may wait for one.
    pub(super) fn lose(&mut self, problem: Problem) {
        self.updates = None;
        self.asked.clear();
        self.respond_to_all(&Err(problem));
    }

    async fn observe(&mut self, event: &Event) {
        let Some(data) = &event.data else { return };
        self.choices.chosen.note_choices(data);
        match data {
            Data::TurnStarted(turn) => self.adopt(turn.mode(), &turn.model),
            Data::ModeChanged(changed) => self.adopt(changed.mode(), ""),
            Data::CheckpointCreated(point) => self.take_checkpoint(event.seq, point).await,
            _ => {}
        }
    }

    /// The supervisor reads the whole log for a diff, so the past gets none.
    async fn take_checkpoint(&mut self, seq: u64, point: &CheckpointCreated) {
        let from = match point.cause() {
            Change::Call | Change::Merge => self.checkpoint.replace(seq),
            Change::Restore => return self.checkpoint = None,
            _ => return,
        };
        if let Some(from) = from.filter(|_| self.transcript.is_live)
            && let Some(patch) = self.patch(from, seq).await
        {
            self.transcript.attribute(point, patch::hunks(&String::from_utf8_lossy(&patch)));
        }
    }

    async fn patch(&mut self, from: u64, to: u64) -> Option<Vec<u8>> {
        let request = DiffRequest { session: self.id.to_string(), from, to };
        let mut checkpoints = self.connector.find().await.ok()??.checkpoints();
        let (mut pieces, mut patch) = (checkpoints.diff(request).await.ok()?.into_inner(), vec![]);
        while let Some(piece) = pieces.message().await.ok()? {
            patch.extend(piece.patch);
            if patch.len() > MAX_PATCH_BYTES {
                return None;
            }
        }
        Some(patch)
    }

    /// A fork's conversation begins in the logs of other sessions.
    pub(super) async fn replay_origins(&mut self, connection: &Connection) -> Result<(), Problem> {
        let stored = |session: &str| {
            let (session, extent) = (session.to_owned(), Extent::Stored);
            connection.follow(Watch {
                session,
                after_seq: 0,
                descendants: true,
                extent,
                caller: None,
            })
        };
        let (mut origins, mut session) = (Vec::new(), self.id.to_string());
        while let Some(Update::Event(first)) = stored(&session).try_next().await?
            && let Some(Data::SessionCreated(created)) = first.data
            && !created.forked_from.is_empty()
        {
            session.clone_from(&created.forked_from);
            origins.push((created.forked_from, created.forked_seq));
        }
        for (origin, last_seq) in origins.into_iter().rev() {
            let mut transcript = Transcript::new(&origin, self.place.clone(), false);
            let mut updates = stored(&origin);
            while transcript.seq() < last_seq
                && let Some(update) = updates.try_next().await?
            {
                if let Update::Event(event) = update {
                    transcript.apply(&event);
                }
                transcript.take_updates().into_iter().for_each(|update| self.show(update));
            }
        }
        Ok(())
    }
}
