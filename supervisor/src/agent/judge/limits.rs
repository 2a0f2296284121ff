//! Holding an agent to the part of a tool that its role gives it, such as `Bash(git *)`.

use stell_permissions::{Effect, Mode, Rule, Settings, Source, Verdict};
use stell_proto::v1::ToolLimit;
use stell_sandbox::Tier;

use super::{Bid, rules};
use crate::agent::Agent;
use crate::tools;

impl Agent {
    /// Why its own role, or that of an agent above it, forbids a call of the model's or of a skill's.
    pub(super) fn beyond_role(&self, bid: &Bid<'_>, tier: Tier) -> Option<String> {
        if bid.call_id.is_empty() && bid.source != Source::Skill {
            return None;
        } else if bid.source == Source::Skill && !tools::is_permitted(self, bid.tool) {
            return Some(format!("This agent may not use {}.", bid.tool));
        }
        let roles = self.lineage().map(|agent| &agent.role);
        let mut limits = roles.flat_map(|role| role.limits.iter().map(move |limit| (role, limit)));
        let effects = match bid.effect {
            Effect::Named(names) => {
                names.iter().map(|name| Effect::Named(vec![name.clone()])).collect()
            }
            // No pattern could name it. What it goes on to do, such as a request, is judged then.
            Effect::Internal => Vec::new(),
            // A pattern names these as the command that they stand for, such as `git log`.
            Effect::Read(_) if bid.tool.starts_with("git_") => {
                vec![Effect::Command { line: bid.tool.replace('_', " "), escalate: None }]
            }
            effect => vec![effect.clone()],
        };
        let holds = |limit| {
            effects.iter().all(|it| self.is_within(&Bid::new("", bid.tool, it), limit, tier))
        };
        let (role, limit) = limits.find(|(_, limit)| limit.tool == bid.tool && !holds(limit))?;
        let lists = [("only", &limit.only), ("never", &limit.except)].into_iter();
        let lists = lists.filter(|(_, rules)| !rules.is_empty());
        let terms: Vec<_> =
            lists.map(|(word, rules)| format!("{word} as {}", rules.join(", "))).collect();
        Some(format!("The agent {} may use {} {}.", role.name, bid.tool, terms.join(", and ")))
    }

    /// Why it could not run this command line itself, and so may not have it run as a check.
    pub(crate) fn lacks_shell_for(&self, line: &str, tier: Tier) -> Option<String> {
        let effect = Effect::Command { line: line.to_owned(), escalate: None };
        self.beyond_role(&Bid { source: Source::Skill, ..Bid::new("", "run_shell", &effect) }, tier)
    }

    /// Whether a rule is about this call. One that is not understood is about all.
    pub(crate) fn is_named_by(&self, rule: &str, bid: &Bid<'_>, tier: Tier) -> bool {
        rule.parse().map_or(true, |rule| self.applies(&[rule], bid, tier))
    }

    /// Rules apply if denying by them changes what the engine says.
    fn applies(&self, rules: &[Rule], bid: &Bid<'_>, tier: Tier) -> bool {
        let verdict = |deny| {
            self.consult(bid, Mode::Auto, &Settings { deny, ..Settings::default() }, &[], tier)
        };
        verdict(rules.to_vec()) != verdict(Vec::new())
    }

    fn is_within(&self, bid: &Bid<'_>, limit: &ToolLimit, tier: Tier) -> bool {
        let (only, except) = (rules(&limit.only), rules(&limit.except));
        let applies = |rules| self.applies(rules, bid, tier);
        // Ask mode lets through what the rules cover, and beside that only what reads.
        let covers_all = || {
            self.consult(bid, Mode::Ask, &Settings::default(), &only, tier).verdict
                == Verdict::Allow
        };
        let is_understood = except.len() == limit.except.len();
        is_understood
            && !applies(&except)
            && (limit.only.is_empty() || (applies(&only) && covers_all()))
    }
}
