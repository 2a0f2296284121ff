//! `stell answer`: words for an agent that has asked, from outside the turn's own client.

use clap::Args;
use stell_proto::v1::RespondRequest;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};
use crate::turn::quote;

/// Answer what a session, or one under it, has asked
///
/// It answers the oldest question that an agent has asked in words, and prints what that was. A
/// request for permission is answered with `stell approve` or `stell deny`.
#[derive(Debug, Args)]
pub(crate) struct Answer {
    /// The session
    id: String,
    /// Your answer, or the number of a choice
    ///
    /// A number picks the choice in that place, unless it is itself a choice.
    #[arg(allow_negative_numbers = true)]
    text: String,
}

impl Client for Answer {
    async fn run(self) -> Outcome {
        let request = RespondRequest { session: self.id, call_id: String::new(), text: self.text };
        let answered = connect().await?.sessions().respond(request).await?.into_inner();
        output::line(format_args!("Session {} asked:", answered.session))?;
        quote(&answered.question.unwrap_or_default().text).try_for_each(output::line)?;
        output::line(format_args!("Answered: {}", clean(&answered.text, Shape::Block)))
    }
}
