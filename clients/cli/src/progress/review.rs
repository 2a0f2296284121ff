//! What becomes of an agent's answer: its checks, and what is sent back to it.

use stell_proto::v1::event::Data;
use stell_proto::v1::{Purpose, Verdict, VerifyCompleted};

use super::judgement::{opening, word};
use super::{Kind, Step};

#[derive(Debug, Default)]
pub(super) struct Review {
    /// Since its last reply, its files have been merged with its parent's.
    is_merged: bool,
    conflicts: Vec<String>,
    /// Its last check failed, and has said why.
    has_failed: bool,
}

impl Review {
    pub(super) fn apply(&mut self, data: &Data) -> Option<Step> {
        match data {
            Data::ModelRequested(_) => *self = Self::default(),
            Data::RebaseStarted(rebase) => {
                (self.is_merged, self.conflicts) = (true, rebase.conflicts.clone());
            }
            Data::VerifyStarted(check) => {
                return Some(Step::new(Kind::Began, format!("check {}", check.command)));
            }
            Data::VerifyCompleted(check) => return Some(self.complete(check)),
            Data::UserMessage(message) if message.purpose() == Purpose::Repair => {
                let cause = if self.has_failed { "" } else { opening(&message.text) };
                return Some(Step::new(Kind::Again, "sent back for a repair").with_start_of(cause));
            }
            Data::UserMessage(message) if message.purpose() == Purpose::Conflict => {
                let text =
                    format!("sent back to resolve a conflict in {}", self.conflicts.join(", "));
                return Some(Step::new(Kind::Again, text));
            }
            _ => {}
        }
        None
    }

    fn complete(&mut self, check: &VerifyCompleted) -> Step {
        self.has_failed = check.verdict() != Verdict::Pass;
        let (kind, output) = if self.has_failed {
            (Kind::Failed, check.output.as_str())
        } else {
            (Kind::Passed, "")
        };
        let on = if self.is_merged { " on the merged files" } else { "" };
        let text = format!("{}{on}: {}", word(check.verdict()).unwrap_or_default(), check.command);
        Step::new(kind, text).took(check.duration_ms).with_end_of(output)
    }
}
