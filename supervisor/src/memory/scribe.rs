//! One request to a model that has no tools, and whose answer can become nothing but candidates.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use stell_gateway::{Api, Route};
use stell_memory::{Candidate, Error, Kind, MAX_TEXT_BYTES, Memory, Proposal, Proposed, Source};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{MemoryReviewed, Message, ModelRequest, Part, Role, part};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::{Desk, created};
use crate::session::Session;

const FORM: &str = include_str!("form.md");
const PATIENCE: Duration = Duration::from_secs(300);

/// What the model is asked.
pub(super) struct Brief {
    pub(super) source: Source,
    pub(super) instructions: &'static str,
    /// As JSON, in which no text can pass for another field.
    pub(super) material: Value,
    /// The memories that it may replace, which it knows by their place here.
    pub(super) shown: Vec<Memory>,
    pub(super) most: usize,
}

/// What came of a request.
#[derive(Debug)]
pub(crate) struct Findings {
    pub(crate) spent: MemoryReviewed,
    pub(crate) candidates: Result<Vec<Candidate>, Problem>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Suggestion {
    text: String,
    kind: Option<String>,
    replaces: Option<Vec<usize>>,
    reason: Option<String>,
}

/// Whether a model can write a memory anew without losing part of it.
pub(super) fn is_rewritable(memory: &Memory) -> bool {
    memory.text.len() <= MAX_TEXT_BYTES
}

pub(super) fn describe(number: usize, memory: &Memory) -> Value {
    let days = memory.updated.elapsed().unwrap_or_default().as_secs() / 86_400;
    json!({ "number": number, "kind": memory.kind.name(), "days_old": days, "text": memory.text })
}

impl Desk {
    /// `memory.model`, or else the session's.
    pub(super) fn scribe(&self) -> Result<Route, Problem> {
        match &self.settings().model {
            Some(model) => self.route(model),
            None => Ok(self.setup.routes()?.swap_remove(0)),
        }
    }

    /// Runs `work` where nobody waits for it, and logs what it cost and found in a session.
    pub(super) async fn in_background(
        &self,
        session: &Session,
        work: impl AsyncFnOnce(&Route) -> Result<Option<Findings>, Problem>,
    ) {
        let logged = async {
            let route = self.scribe()?;
            // A script's replies are meant for the steps of its turns.
            if route.api() != Api::Script
                && let Some(Findings { spent, candidates }) = work(&route).await?
            {
                let made = candidates.iter().flatten().map(created);
                session.append(made.chain([Data::MemoryReviewed(spent)]))?;
                candidates?;
            }
            Ok::<_, Problem>(())
        };
        if let Some(Err(problem)) = self.supervisor.stopping.run_until_cancelled(logged).await {
            let message = format!("no memories could be proposed: {}", problem.message);
            tracing::warn!(session = %session.id, message);
            let _ = session.warn(message);
        }
    }

    pub(super) async fn consult(
        &self,
        route: &Route,
        brief: Brief,
        session: Option<&Session>,
    ) -> Result<Findings, Problem> {
        let parts = vec![part::Kind::Text(brief.material.to_string()).into()];
        let request = ModelRequest {
            system: format!("{}\n{FORM}", brief.instructions),
            messages: vec![Message { role: Role::User.into(), parts }],
            ..ModelRequest::default()
        };
        let asking =
            self.supervisor.gateway.generate(std::slice::from_ref(route), &request, &|_| ());
        let late = |_| Problem::failed(format!("{} did not answer in time", route.name()));
        let reply = timeout(PATIENCE, asking).await.map_err(late)??;
        let answer: String = reply.parts.iter().filter_map(Part::as_text).collect();
        let unfit =
            || Problem::failed(format!("{} did not answer with a JSON array", route.name()));
        let candidates = suggestions(&answer).ok_or_else(unfit);
        let candidates =
            candidates.and_then(|all| block_in_place(|| self.file(all, &brief, session)));
        let (usage, cost) = (Some(reply.usage), route.cost(&reply.usage));
        Ok(Findings { spent: MemoryReviewed { model: reply.model, usage, cost }, candidates })
    }

    /// A suggestion that is unfit, say for a secret in it, is dropped and spoils no other.
    fn file(
        &self,
        suggestions: Vec<Suggestion>,
        brief: &Brief,
        session: Option<&Session>,
    ) -> Result<Vec<Candidate>, Problem> {
        let mut candidates = Vec::new();
        for Suggestion { text, kind, replaces, reason } in suggestions.into_iter().take(brief.most)
        {
            let shown = |number: &usize| brief.shown.get(*number).cloned();
            let Some(replaces) = replaces.iter().flatten().map(shown).collect() else { continue };
            let proposal = Proposal {
                kind: kind.as_deref().and_then(Kind::named).unwrap_or(Kind::Project),
                text,
                replaces,
                reason: reason.unwrap_or_default(),
                source: brief.source,
                session: session.map(|session| session.id.to_string()),
            };
            match self.library.propose(proposal) {
                Ok(Proposed::New(candidate)) => candidates.push(candidate),
                Ok(_) => {}
                Err(error @ (Error::Io { .. } | Error::Index(_) | Error::Backlog(_))) => {
                    return Err(error.into());
                }
                Err(error) => tracing::info!(%error, "a proposed memory is dropped"),
            }
        }
        Ok(candidates)
    }
}

/// The first array of suggestions in an answer, which may wrap it in words or in a fence.
fn suggestions(answer: &str) -> Option<Vec<Suggestion>> {
    let answer = answer.rsplit("</think>").next()?;
    answer.match_indices('[').take(20).find_map(|(at, _)| {
        serde_json::Deserializer::from_str(&answer[at..]).into_iter().next()?.ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggestions_are_found_in_whatever_a_model_wraps_them() {
        let array = r#"[{"text": "Use [x].", "kind": null, "replaces": [1]}]"#;
        let found = suggestions(array).unwrap();
        assert_eq!((&*found[0].text, found[0].replaces.as_deref()), ("Use [x].", Some(&[1][..])));
        for frame in ["```json\n%\n```", "See [1]: % [done]", "<think>[]</think>%", "{\"all\": %}"]
        {
            assert_eq!(suggestions(&frame.replace('%', array)).unwrap(), found, "{frame}");
        }
        assert_eq!(suggestions("Nothing: []"), Some(Vec::new()));
        assert_eq!(suggestions(r#"[{"text": "cut of"#), None);
    }
}
