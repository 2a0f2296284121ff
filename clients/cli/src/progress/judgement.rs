//! The verdict on a turn that was given `--verify` or `--best-of`.

use stell_proto::name_of;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Overrides, TaskEnded, TaskOutcome, Verdict};

use crate::terminal::output::aside;
use crate::terminal::text::head;

const MAX_WIDTH: usize = 240;

#[derive(Debug, Default)]
pub(super) struct Judgement {
    is_due: bool,
    attempts: u32,
    /// The number of its task.
    winner: Option<u32>,
    verdict: Verdict,
    grounds: String,
}

impl Judgement {
    /// `data` is an event of the watched session.
    pub(super) fn apply(&mut self, data: &Data) {
        match data {
            Data::TurnStarted(turn) => {
                let Overrides { verify, best_of, .. } = turn.overrides.clone().unwrap_or_default();
                let grounds = match best_of {
                    0 => "The turn ended before its check.".to_owned(),
                    attempts => format!("None of the {attempts} attempts was merged."),
                };
                let is_due = best_of > 0 || !verify.is_empty();
                *self = Self { is_due, attempts: best_of, grounds, ..Self::default() };
            }
            Data::WorkJudged(judged) if self.attempts == 0 => {
                self.verdict = judged.verdict();
                self.grounds = format!("{} {}", opening(&judged.evidence), judged.note);
            }
            _ => {}
        }
    }

    pub(super) fn take_attempt(&mut self, end: &TaskEnded, model: &str) {
        let fate = match end.outcome() {
            TaskOutcome::Merged => "is merged",
            // Attempts that can only read all end like this, in any order.
            TaskOutcome::Unchanged if self.winner.is_none_or(|winner| end.task < winner) => {
                "changed no file"
            }
            TaskOutcome::Rejected if self.winner.is_none() && self.verdict != Verdict::Fail => {
                self.verdict = end.verdict();
                return;
            }
            _ => return,
        };
        let by = if model.is_empty() { String::new() } else { format!(" by {model}") };
        let evidence = match opening(&end.evidence) {
            "" => "It had no check.".to_owned(),
            evidence => format!("{evidence} {}", end.note),
        };
        (self.winner, self.verdict) = (Some(end.task), end.verdict());
        self.grounds =
            format!("The best of {} is {}{by}, which {fate}. {evidence}", self.attempts, end.id);
    }

    pub(super) fn statement(&self) -> Option<String> {
        let word = aside(word(self.verdict).unwrap_or_else(|| "none".to_owned())).bold();
        let word = match self.verdict {
            Verdict::Pass => word.green(),
            Verdict::Fail | Verdict::Blocked => word.red(),
            Verdict::Unknown | Verdict::Unspecified => word.yellow(),
        };
        self.is_due.then(|| format!("Verdict: {word}. {}", head(&self.grounds, MAX_WIDTH)))
    }
}

/// PASS, FAIL, BLOCKED or UNKNOWN.
pub(super) fn word(verdict: Verdict) -> Option<String> {
    (verdict != Verdict::Unspecified).then(|| name_of(verdict).to_uppercase())
}

/// What evidence says before the output that it quotes.
pub(super) fn opening(evidence: &str) -> &str {
    evidence.lines().next().unwrap_or_default().trim_end_matches(':')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_attempts_that_tie_the_first_is_named_whichever_ends_last() {
        let mut judgement = Judgement { is_due: true, attempts: 3, ..Judgement::default() };
        for task in [2, 1, 3] {
            let (id, outcome) = (format!("attempt-{task}"), TaskOutcome::Unchanged.into());
            judgement.take_attempt(&TaskEnded { task, id, outcome, ..Default::default() }, "");
        }
        let statement = judgement.statement().unwrap();
        assert!(statement.contains("The best of 3 is attempt-1,"), "{statement}");
    }
}
