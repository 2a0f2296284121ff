//! Anyone may have written a scenario. So its prompts, flags and answers allow nothing: each call
//! must be one that the user's own settings would let a model make without a question.

use stell_permissions::{Decision, Effect, Mode, Rule, Verdict};
use stell_sandbox::{Level, Tier};

use super::{Agent, Bid};

impl Agent {
    /// Always true outside a scenario.
    pub(super) fn is_cleared(&self, bid: &Bid<'_>, decision: &Decision, tier: Tier) -> bool {
        let setup = &self.run.setup;
        let Some(playback) = &setup.playback else { return true };
        if let Effect::LeavePlan { .. } = bid.effect {
            return playback.ceiling > Mode::Plan && !bid.hook.asks;
        }
        let mut grants = self.run.grants();
        grants.extend((self.level() >= Level::FullAccess).then(Rule::every_host));
        let (plain, rules) =
            (Bid::new(bid.call_id, bid.tool, bid.effect), &setup.settings.permissions);
        let own = self.consult(&plain, playback.ceiling, rules, &grants, tier);
        own.verdict == Verdict::Allow && own.reach == decision.reach && !bid.hook.asks
    }
}
