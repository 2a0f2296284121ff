//! Keeping the editor's open requests in step with the questions that wait.

use std::future::pending;

use agent_client_protocol::v1::schema::StopReason;
use futures::FutureExt;
use futures::future::{BoxFuture, select_all};
use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::{Prompt, RespondRequest};

use super::Session;
use crate::questions::{self, Answer};
use crate::transcript::{QuestionId, Request};

/// A question that the editor has been given.
pub(super) struct Asked {
    id: QuestionId,
    stage: Stage,
}

enum Stage {
    Requested(BoxFuture<'static, Answer>),
    /// It is a message in the conversation, and the next prompt is the `text` of this.
    Said(RespondRequest),
    /// The event that closes it is on its way.
    Answered,
}

pub(super) async fn next_answer(asked: &mut [Asked]) -> (QuestionId, Answer) {
    let requested = asked.iter_mut().filter_map(|Asked { id, stage }| match stage {
        Stage::Requested(answer) => Some(answer.map(|answer| (id.clone(), answer))),
        _ => None,
    });
    match Vec::from_iter(requested) {
        none if none.is_empty() => pending().await,
        requested => select_all(requested).await.0,
    }
}

impl Session {
    /// Asks what is new, and withdraws what has been answered elsewhere or has lapsed.
    pub(super) fn put_questions(&mut self) {
        let open = if self.updates.is_some() { &self.transcript.questions[..] } else { &[] };
        self.asked.retain(|asked| open.iter().any(|question| question.id == asked.id));
        let is_new = |id: &QuestionId| self.asked.iter().all(|asked| asked.id != *id);
        for question in Vec::from_iter(open.iter().filter(|it| is_new(&it.id)).cloned()) {
            let id = question.id.clone();
            let stage = match &question.request {
                Request::Words(asked) if !self.editor.has_forms => {
                    // A prompt can answer only one.
                    if self.asked.iter().any(|asked| matches!(asked.stage, Stage::Said(_))) {
                        continue;
                    }
                    self.transcript.say(&questions::as_message(&question, asked));
                    self.respond_to_all(&Ok(StopReason::EndTurn));
                    let (session, call_id) = (question.session.clone(), asked.call_id.clone());
                    Stage::Said(RespondRequest { session, call_id, text: String::new() })
                }
                _ => Stage::Requested(
                    questions::ask(self.editor.clone(), self.id.clone(), question).boxed(),
                ),
            };
            self.asked.push(Asked { id, stage });
        }
    }

    /// A question whose answer does not arrive is put again, if it is still open.
    pub(super) async fn deliver(&mut self, (id, answer): (QuestionId, Answer)) {
        self.asked.retain(|asked| asked.id != id);
        match self.pass_on(answer).await {
            Ok(()) => self.asked.push(Asked { id, stage: Stage::Answered }),
            Err(problem) => self.transcript.warn(&format!("not answered: {}", problem.message)),
        }
    }

    async fn pass_on(&mut self, answer: Answer) -> Result<(), Problem> {
        let mut sessions = self.connector.connect().await?.sessions();
        match answer {
            Answer::Permission(request) => drop(sessions.answer(request).await?),
            Answer::Words(request) => drop(sessions.respond(request).await?),
            Answer::Cancel => self.cancel().await,
        }
        Ok(())
    }

    /// Takes a prompt as the answer to the question in the conversation, if one waits.
    pub(super) async fn answer_in_words(
        &mut self,
        connection: &Connection,
        prompt: &Prompt,
    ) -> Result<bool, Problem> {
        let open = &self.transcript.questions;
        for Asked { id, stage } in &mut self.asked {
            if let Stage::Said(request) = stage
                && open.iter().any(|question| question.id == *id)
            {
                if !prompt.images.is_empty() {
                    return Err(Problem::invalid("the answer to a question cannot hold an image"));
                }
                let request = RespondRequest { text: prompt.text.clone(), ..request.clone() };
                connection.sessions().respond(request).await?;
                *stage = Stage::Answered;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
