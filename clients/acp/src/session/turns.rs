//! Prompts. One starts a turn, steers the one that runs, answers its question or runs a report.

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    ContentBlock, PromptResponse, SessionInfoUpdate, SessionUpdate, StopReason,
};
use stell_proto::Problem;
use stell_proto::v1::{CancelRequest, Overrides, Prompt, PromptRequest, RunCommandRequest};

use super::Session;
use crate::editor::{refuse, respond};
use crate::prompt;

/// A prompt, which gets its response when its turn ends.
pub(super) struct Waiter {
    turn_seq: u64,
    responder: Responder,
}

impl Session {
    pub(super) async fn prompt(&mut self, blocks: Vec<ContentBlock>, responder: Responder) {
        let outcome = self.submit(blocks).await;
        self.flush();
        match outcome {
            Ok(Some(turn_seq)) => {
                self.own_turn = Some(turn_seq);
                self.transcript.turn.is_awaited = true;
                self.waiters.push(Waiter { turn_seq, responder });
            }
            Ok(None) => respond(responder, Ok(PromptResponse::new(StopReason::EndTurn))),
            Err(problem) => refuse(responder, problem),
        }
    }

    /// Gives the turn to wait for, if there is one.
    async fn submit(&mut self, blocks: Vec<ContentBlock>) -> Result<Option<u64>, Problem> {
        let prompt = prompt::read(blocks, &self.place)?;
        let (connection, before) = self.catch_up().await?;
        self.transcript.leave_message();
        let command = RunCommandRequest {
            caller: Some(self.place.caller.clone()),
            session: self.id.to_string(),
            line: prompt.text.trim().to_owned(),
            overrides: Some(self.choices.overrides.clone()),
        };
        if let Some(report) = connection.report(command).await? {
            self.transcript.say(&report.output);
            return Ok(None);
        } else if self.answer_in_words(&connection, &prompt).await? {
            return Ok(Some(before.turn_seq));
        }
        let mut overrides = self.choices.overrides.clone();
        if before.is_active() {
            // A turn keeps its model. The rest is named in case that it ends just now.
            overrides = Overrides { model: before.model, best_of: 0, across: vec![], ..overrides };
        }
        let request = PromptRequest {
            session: before.id,
            caller: Some(self.place.caller.clone()),
            prompt: Some(Prompt { overrides: Some(overrides), ..prompt }),
        };
        let after = connection.sessions().prompt(request).await?.into_inner().session;
        let after = after.unwrap_or_default();
        self.transcript.skip_prompt(before.seq + 1..=after.seq);
        if after.title != before.title {
            self.show(SessionUpdate::SessionInfoUpdate(
                SessionInfoUpdate::new().title(after.title),
            ));
        }
        Ok(Some(after.turn_seq))
    }

    /// The calls that it cuts off are shown as such before a prompt gets its response.
    pub(super) async fn cancel(&mut self) {
        let waiters = std::mem::take(&mut self.waiters);
        let stopped = async {
            let request = CancelRequest { session: self.id.to_string() };
            self.connector.connect().await?.sessions().cancel(request).await?;
            self.catch_up().await.map(|_| StopReason::Cancelled)
        };
        let ending = stopped.await;
        self.waiters = waiters;
        self.respond_to_all(&ending);
    }

    pub(super) fn end_prompts(&mut self) {
        let turn = &mut self.transcript.turn;
        if let Some(ending) = &turn.ending {
            for waiter in self.waiters.extract_if(.., |waiter| waiter.turn_seq <= turn.seq) {
                respond(waiter.responder, ending.clone().map(PromptResponse::new));
            }
        }
        turn.is_awaited = !self.waiters.is_empty();
    }

    pub(super) fn respond_to_all(&mut self, ending: &Result<StopReason, Problem>) {
        self.flush();
        for waiter in self.waiters.drain(..) {
            respond(waiter.responder, ending.clone().map(PromptResponse::new));
        }
    }
}
