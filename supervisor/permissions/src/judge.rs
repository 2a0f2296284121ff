//! The order of judgement: first what is refused outright, then what must be asked.

mod boundary;
mod questions;
mod reach;
mod refusals;

use self::questions::{Question, Stake};
use crate::act::{Act, acts};
use crate::shell::Script;
use crate::{Call, Decision, Effect, Mode, Reach, Rule, Scope, Source, Verdict};

/// More rules than this are not offered: nobody would read them before agreeing.
const MAX_OFFERED_RULES: usize = 8;
const MAX_REASONS_SHOWN: usize = 3;

/// Judges one call.
pub fn decide(call: &Call<'_>, scope: &Scope<'_>) -> Decision {
    let script = match &call.effect {
        Effect::Command { line, .. } => Script::read(line, scope.directory, scope.home),
        _ => Script::default(),
    };
    let acts = acts(call, &script);
    let case = Case { call, script: &script, acts: &acts, scope };

    let mut decision = case.judge();
    if !decision.rules.is_empty() {
        // An offer that would leave the user asked again is worse than none.
        let grants = [scope.grants, &decision.rules].concat();
        let granted = Case { scope: &Scope { grants: &grants, ..*scope }, ..case };
        if granted.judge().verdict != Verdict::Allow {
            decision.rules.clear();
        }
    }
    decision
}

/// A call, taken apart, and its circumstances.
#[derive(Clone, Copy)]
struct Case<'a> {
    call: &'a Call<'a>,
    script: &'a Script,
    acts: &'a [Act<'a>],
    scope: &'a Scope<'a>,
}

impl<'a> Case<'a> {
    fn judge(&self) -> Decision {
        if let Some(reason) = self.refusal() {
            return deny(reason);
        }
        let mut questions = self.questions();
        questions.sort_by_key(|question| question.stake);
        if self.call.source == Source::User {
            questions.retain(|question| question.stake == Stake::BeyondSandbox);
        } else if self.scope.mode == Mode::Bypass {
            questions.retain(|question| question.stake != Stake::WithinSandbox);
        }
        match questions.first() {
            None => Decision {
                verdict: Verdict::Allow,
                reason: self.why_allowed(),
                reach: self.reach(),
                rules: Vec::new(),
            },
            Some(Question { reason, stake: Stake::Denial, .. })
                if self.scope.mode == Mode::Bypass =>
            {
                deny(format!("{reason}, and bypass mode refuses what a deny rule may cover"))
            }
            Some(Question { reason, .. }) if self.scope.mode == Mode::Bypass => {
                deny(format!("{reason}, and bypass mode refuses whatever leaves the sandbox"))
            }
            Some(_) => Decision {
                verdict: Verdict::Ask,
                reason: self.why_asked(&questions),
                reach: self.reach(),
                rules: offered_rules(&questions).unwrap_or_default(),
            },
        }
    }

    /// The allow rules, then the session's grants.
    fn allowances(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.scope.rules.allow.iter().chain(self.scope.grants)
    }

    fn why_allowed(&self) -> String {
        let by_rule = self.acts.iter().find_map(|act| Some((self.allowance(act)?, act)));
        let reason = match (by_rule, self.call.source) {
            (Some((rule, act)), _) if self.scope.rules.allow.contains(rule) => {
                format!("the rule `{rule}` allows {act}")
            }
            (Some((rule, act)), _) => format!("the grant `{rule}` allows {act}"),
            (None, Source::User) => "the user made this call".to_owned(),
            (None, _) if !self.acts.iter().any(refusals::may_change_something) => {
                "the call itself changes nothing".to_owned()
            }
            (None, _) => format!("{} mode allows this within the sandbox", self.scope.mode),
        };
        reason + self.git_hint()
    }

    fn why_asked(&self, questions: &[Question]) -> String {
        let mut reasons: Vec<&str> = questions.iter().map(|question| &*question.reason).collect();
        reasons.dedup();
        let mut reason = reasons[..reasons.len().min(MAX_REASONS_SHOWN)].join("; ");
        if reasons.len() > MAX_REASONS_SHOWN {
            reason += &format!("; and {} more", reasons.len() - MAX_REASONS_SHOWN);
        }
        reason
            + match self.call.source {
                Source::Model | Source::User => "",
                Source::Skill => " (the call comes from a skill)",
                Source::McpPrompt => " (the call comes from an MCP server's prompt)",
            }
    }
}

fn deny(reason: String) -> Decision {
    Decision { verdict: Verdict::Deny, reason, reach: Reach::Sandbox, rules: Vec::new() }
}

fn offered_rules(questions: &[Question]) -> Option<Vec<Rule>> {
    let mut rules = Vec::new();
    for question in questions {
        let rule = question.lifted_by.as_ref()?;
        if !rules.contains(rule) {
            rules.push(rule.clone());
        }
        if rules.len() > MAX_OFFERED_RULES {
            return None;
        }
    }
    Some(rules)
}
