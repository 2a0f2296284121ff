//! `stell approve`: a yes from outside the turn's own client.

use clap::Args;
use stell_proto::v1::{AnswerRequest, Reply};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::turn::quote;

/// Allow what a session, or one under it, waits for
///
/// It answers the oldest open request for permission, and prints what that was. To see a request
/// first, and the rules that a lasting yes would add, use `stell attach`.
#[derive(Debug, Args)]
pub(crate) struct Approve {
    /// The session
    id: String,
    /// Also allow the like for the rest of the session
    #[arg(long, conflicts_with = "always")]
    session: bool,
    /// Also allow the like in this project from now on
    #[arg(long)]
    always: bool,
}

impl Client for Approve {
    async fn run(self) -> Outcome {
        let reply = match self {
            Self { always: true, .. } => Reply::Always,
            Self { session: true, .. } => Reply::Session,
            _ => Reply::Once,
        };
        answer(self.id, reply, String::new()).await
    }
}

/// Answers the oldest question under `session`, and says what was answered.
pub(super) async fn answer(session: String, reply: Reply, reason: String) -> Outcome {
    let request = AnswerRequest { session, question: String::new(), reply: reply.into(), reason };
    let answered = connect().await?.sessions().answer(request).await?.into_inner();
    let question = answered.question.unwrap_or_default();
    let verb = if reply == Reply::Deny { "Denied" } else { "Allowed" };
    let tool = clean(&question.tool, Shape::Exact);
    output::line(format_args!("{verb} {tool} in session {}:", answered.session))?;
    quote(&question.subject).try_for_each(output::line)?;
    let span = match reply {
        Reply::Session => "for the session",
        Reply::Always => "in this project",
        _ => return Ok(()),
    };
    if question.rules.is_empty() {
        output::warn("this question has no rule, so it was allowed only once");
    }
    let mut rules = question.rules.iter().map(|rule| clean(rule, Shape::Exact));
    rules.try_for_each(|rule| output::line(format_args!("Also allowed {span}: {rule}")))
}
