//! What must be asked: about leaving the sandbox, because a rule says so, or because the mode does.

use super::Case;
use crate::act::Act;
use crate::excerpt::excerpt;
use crate::programs::read_only::is_read_only;
use crate::rule::Match;
use crate::{Effect, Mode, Rule};

pub(super) struct Question {
    pub(super) stake: Stake,
    pub(super) reason: String,
    pub(super) lifted_by: Option<Rule>,
}

/// Ordered so that what matters most to the user is shown first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stake {
    BeyondSandbox,
    /// A deny rule may apply, and only running the command would tell.
    Denial,
    WithinSandbox,
}

impl<'a> Case<'a> {
    pub(super) fn questions(&self) -> Vec<Question> {
        let mut questions = Vec::new();
        for act in self.acts {
            questions.extend(self.raised_by_rule(act));
            if self.allowance(act).is_none() {
                questions.extend(self.about_leaving(act).or_else(|| self.raised_by_mode(act)));
            }
        }
        questions
    }

    /// The allow rule or grant that settles `act`.
    pub(super) fn allowance(&self, act: &Act<'_>) -> Option<&'a Rule> {
        let allowing = |act: &Act<'_>| self.allowances().find(|rule| rule.allows(act, self.scope));
        let allowing_the_tool = || allowing(&Act::Tool(self.call.tool));
        match act {
            Act::Write(file) if let Some(barrier) = self.barrier(file) => {
                self.lifting(barrier, &file.real)
            }
            Act::Escalate { .. } => allowing(act).or_else(|| self.escalating_each_command()),
            // To allow commands is not to allow the hosts that they connect to.
            Act::Connect { .. } if self.call.tool == "run_shell" => allowing(act),
            Act::Unread(_) | Act::LeavePlan => None,
            _ => allowing(act)
                .or_else(allowing_the_tool)
                .or_else(|| allowing(&Act::Line(self.line()?))),
        }
    }

    /// Outside the sandbox even `cat` and `<` can reach secrets, so nothing rides along for free.
    fn escalating_each_command(&self) -> Option<&'a Rule> {
        let script = self.script;
        if script.doubt.is_some() || script.obscurity.is_some() || !script.redirects.is_empty() {
            return None;
        }
        let each = script.invocations.iter().map(|invocation| {
            self.allowances().find(|rule| rule.allows_unconfined(invocation, self.scope))
        });
        each.collect::<Option<Vec<_>>>()?.pop()
    }

    fn about_leaving(&self, act: &Act<'_>) -> Option<Question> {
        let (reason, lifted_by) = match act {
            Act::Write(file) => {
                (self.barrier(file)?.explain(file), Rule::for_writing(&file.real, self.scope))
            }
            Act::Escalate { line, reason, .. } => (
                format!("the command asks to run outside the sandbox, saying {}", excerpt(reason)),
                Rule::for_escalating(line),
            ),
            Act::Connect { host, port } => {
                (format!("no rule allows {act}"), Rule::for_host(host, *port))
            }
            Act::LeavePlan => ("the plan needs the user's approval".to_owned(), None),
            _ => return None,
        };
        Some(Question { stake: Stake::BeyondSandbox, reason, lifted_by })
    }

    /// No grant lifts these, since restrictions come before allowances.
    fn raised_by_rule(&self, act: &Act<'_>) -> Option<Question> {
        let rules = self.scope.rules;
        let matching = |list: &'a [Rule], wanted| {
            list.iter().find(|rule| rule.restricts(act, self.scope) == wanted)
        };
        let reason = match matching(&rules.ask, Match::Yes) {
            Some(rule) => format!("the rule `{rule}` asks before {act}"),
            None => {
                let perhaps = |list| matching(list, Match::Perhaps);
                let rule = perhaps(&rules.deny).or_else(|| perhaps(&rules.ask))?;
                format!(
                    "{act} may match the rule `{rule}`, depending on what is known only at run time"
                )
            }
        };
        let stake = match act {
            Act::Escalate { .. } | Act::Connect { .. } => Stake::BeyondSandbox,
            Act::Write(file) if self.barrier(file).is_some() => Stake::BeyondSandbox,
            _ if self.escalates() => Stake::BeyondSandbox,
            _ if matching(&rules.deny, Match::Perhaps).is_some() => Stake::Denial,
            _ => Stake::WithinSandbox,
        };
        Some(Question { stake, reason, lifted_by: None })
    }

    fn raised_by_mode(&self, act: &Act<'_>) -> Option<Question> {
        let mode = self.scope.mode;
        let whole_line = || Rule::for_line(self.line()?);
        let unvouched =
            || format!("{mode} mode asks before {act}, which is not known to be read-only");
        let (reason, lifted_by) = match act {
            Act::Unread(doubt) => (doubt.to_string(), None),
            Act::External { tool, definition } => {
                (format!("{act} is not listed as read-only"), Rule::for_tool(tool, definition))
            }
            // Whoever lets the line out of the sandbox has approved of what is in it.
            _ if self.escalates() || mode >= Mode::Auto => return None,
            Act::Write(file) if mode == Mode::Ask => {
                (format!("ask mode asks before {act}"), Rule::for_writing(&file.real, self.scope))
            }
            Act::Run(invocation) if !is_read_only(invocation) => {
                (unvouched(), Rule::for_running(invocation).or_else(whole_line))
            }
            Act::Obscure(_) => (unvouched(), whole_line()),
            // The only rule that covers it names the tool, and would open every host.
            Act::Submit { .. } => (unvouched(), None),
            // Whoever allows a click has no wish to be asked about the next key.
            Act::Interact => (unvouched(), "browser_*".parse().ok()),
            _ => return None,
        };
        let stake = match act {
            _ if self.escalates() => Stake::BeyondSandbox,
            Act::Unread(_) if !self.scope.rules.deny.is_empty() => Stake::Denial,
            _ => Stake::WithinSandbox,
        };
        Some(Question { stake, reason, lifted_by })
    }

    fn line(&self) -> Option<&'a str> {
        match self.acts {
            [Act::Tool(_), Act::Line(line), ..] => Some(line),
            _ => None,
        }
    }

    pub(super) fn escalates(&self) -> bool {
        matches!(self.call.effect, Effect::Command { escalate: Some(_), .. })
    }
}
