//! When the sentry stands guard: during each command, and for as long as a job or a process that a
//! command has left behind may still run. At other times a change to a protected file is the user's.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use stell_permissions::Reach;
use stell_proto::Problem;

use super::{Duty, Shift};
use crate::agent::Agent;
use crate::lock;
use crate::walls::sentry::Sentry;

impl Shift {
    /// Guards the protected paths but for those that a call with this reach may change.
    pub(super) fn post_sentry(&self, reach: &Reach) -> Result<(), Problem> {
        let site = &self.agent.site;
        let mut paths = Sentry::paths(site, self.pen.tier(), &self.policy);
        match reach {
            Reach::Sandbox | Reach::Paths(_) => {}
            Reach::Git => paths.extend(site.git_controls()),
            Reach::Unconfined => paths.clear(),
        }
        self.agent.post_sentry(&paths)?;
        if let Reach::Paths(approved) = reach { self.agent.sentry.spare(approved) } else { Ok(()) }
    }

    pub(super) fn post_sentry_for_strays(&self, reach: &Reach) -> Result<(), Problem> {
        // An errand's changes to protected files are meant.
        let has_jobs = self.duty == Duty::Turn
            && lock(&self.lease).as_ref().is_some_and(|yard| !yard.jobs().is_empty());
        if has_jobs || self.has_strays.load(Relaxed) { self.post_sentry(reach) } else { Ok(()) }
    }

    pub(super) fn relieve_sentry(&self) -> Result<Option<String>, Problem> {
        self.agent.relieve_sentry()
    }
}

impl Agent {
    pub(crate) fn post_sentry(&self, paths: &[PathBuf]) -> Result<(), Problem> {
        self.sentry.arm(paths)?.into_iter().try_for_each(|warning| self.session.warn(warning))
    }

    /// Puts protected files back, and returns what the user was told if there were any.
    pub(crate) fn relieve_sentry(&self) -> Result<Option<String>, Problem> {
        let warning = self.sentry.check()?;
        warning.iter().try_for_each(|warning| self.session.warn(warning.clone()))?;
        Ok(warning)
    }
}
