//! The order of judgement.

use crate::{Call, Decision, Effect, Reach, Scope, Verdict};

/// Judges one call.
pub fn decide(call: &Call<'_>, _scope: &Scope<'_>) -> Decision {
    let (verdict, reason) = match call.effect {
        Effect::Internal | Effect::Delegate => (Verdict::Allow, "touches nothing"),
        _ => (Verdict::Ask, "needs approval"),
    };
    let reason = format!("`{}` {reason}", call.tool);
    Decision { verdict, reason, reach: Reach::Sandbox, rules: Vec::new() }
}
