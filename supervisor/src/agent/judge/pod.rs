//! What a call may reach if its agent works in a pod: the pod's sandbox, and nothing of this machine.

use stell_permissions::{Decision, Reach, Verdict};
use stell_sandbox::Level;

use crate::agent::Agent;

const BEYOND: &str = "You work in a pod, where no call can go beyond the sandbox. If the task needs \
    that, say so in your report.";

impl Agent {
    /// Nobody is asked about a call that could not be carried out.
    pub(super) fn within_pod(&self, decision: Decision) -> Decision {
        if !self.is_remote() || decision.verdict == Verdict::Deny {
            return decision;
        }
        let fits = match (&decision.reach, self.level()) {
            (Reach::Sandbox, _) | (_, Level::Unrestricted) => true,
            // These are protected paths, which the kernel does not guard in a worktree.
            (Reach::Paths(paths), Level::Workspace | Level::FullAccess) => {
                paths.iter().all(|path| path.starts_with(&self.site.workspace))
            }
            _ => false,
        };
        let decision = Decision { reach: Reach::Sandbox, ..decision };
        match fits {
            true => decision,
            false => {
                let reason = BEYOND.to_owned();
                Decision { verdict: Verdict::Deny, reason, rules: Vec::new(), ..decision }
            }
        }
    }
}
