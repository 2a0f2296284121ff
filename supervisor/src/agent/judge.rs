//! Putting a call to the permission engine and, where that says so, to the user.

mod limits;
mod playback;
mod pod;
mod question;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use stell_permissions::{
    Call, Decision, Effect, Mode, Place, Places, Reach, Rule, Scope, Settings, Source, Verdict,
    decide,
};
use stell_proto::Problem;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Decider, HookCompleted, PermissionResolved};
use stell_sandbox::{Level, Tier};

use self::question::subject;
use super::Agent;
use crate::browser;
use crate::walls::gate;
use crate::walls::site::Site;

/// How a call was judged.
#[derive(Debug)]
pub(crate) struct Ruling {
    /// The `permission.resolved` that is still to be logged, when nobody was asked.
    pub(crate) unlogged: Option<Data>,
    /// What the call may reach, or why it may not run.
    pub(crate) outcome: Result<Reach, String>,
}

/// A call that is up for judgement.
#[derive(Debug)]
pub(crate) struct Bid<'a> {
    pub(crate) call_id: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) effect: &'a Effect,
    pub(crate) source: Source,
    /// Rules that allow, for this call alone.
    pub(crate) granted: &'a [String],
    /// What the hooks have said of it.
    pub(crate) hook: HookCompleted,
}

impl<'a> Bid<'a> {
    pub(crate) fn new(call_id: &'a str, tool: &'a str, effect: &'a Effect) -> Self {
        Self {
            call_id,
            tool,
            effect,
            source: Source::Model,
            granted: &[],
            hook: HookCompleted::default(),
        }
    }
}

fn rules(texts: &[String]) -> Vec<Rule> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

/// The site as seen from a pen in which `/tmp` may be the agent's own.
struct View<'a> {
    site: &'a Site,
    tier: Tier,
    /// One judgement asks about the same path a dozen times.
    known: RefCell<HashMap<PathBuf, Place>>,
}

impl Places for View<'_> {
    fn place(&self, path: &Path) -> Place {
        *self.known.borrow_mut().entry(path.to_owned()).or_insert_with(|| self.find(path))
    }
}

impl View<'_> {
    fn find(&self, path: &Path) -> Place {
        let setup = &self.site.setup;
        let users = [&setup.project.location.root, &setup.user_home];
        let is_temporary =
            path.starts_with("/tmp") && !users.iter().any(|own| path.starts_with(own));
        match self.site.place(path) {
            Place::Outside if is_temporary && matches!(self.tier, Tier::Full | Tier::None) => {
                Place::Scratch
            }
            place => place,
        }
    }
}

impl Agent {
    /// What the engine says in this mode, with these rules.
    fn consult(
        &self,
        bid: &Bid<'_>,
        mode: Mode,
        rules: &Settings,
        grants: &[Rule],
        tier: Tier,
    ) -> Decision {
        self.consult_from(&self.site.workspace, bid, (mode, rules, grants), tier)
    }

    /// Relative rules start at `workspace`.
    fn consult_from(
        &self,
        workspace: &Path,
        bid: &Bid<'_>,
        (mode, rules, grants): (Mode, &Settings, &[Rule]),
        tier: Tier,
    ) -> Decision {
        let level = self.level();
        let scope = Scope {
            mode,
            rules,
            grants,
            workspace,
            directory: &self.site.directory,
            home: &self.run.setup.user_home,
            places: &View { site: &self.site, tier, known: RefCell::default() },
            git_is_read_only: self.site.users_git().is_some() && level != Level::Unrestricted,
            read_only_sandbox: level == Level::ReadOnly,
        };
        let call = Call { tool: bid.tool, effect: bid.effect.clone(), source: bid.source };
        tokio::task::block_in_place(|| decide(&call, &scope))
    }

    /// An agent in a copy of the files can read the originals, of which a deny rule speaks just as much.
    fn denied_in_original(&self, bid: &Bid<'_>, tier: Tier) -> Option<String> {
        let deny = &self.run.setup.settings.permissions.deny;
        let mut originals = self.site.originals().filter(|_| !deny.is_empty());
        originals.find_map(|original| {
            let [with, without] = [deny.clone(), Vec::new()].map(|deny| {
                let rules = Settings { deny, ..Settings::default() };
                self.consult_from(original, bid, (Mode::Auto, &rules, &[]), tier)
            });
            (with.verdict == Verdict::Deny && with != without).then_some(with.reason)
        })
    }

    fn decide(&self, bid: &Bid<'_>, tier: Tier) -> Decision {
        let (mut mode, mut grants) = (self.mode(), self.run.grants());
        grants.extend((self.level() >= Level::FullAccess).then(Rule::every_host));
        grants.extend(rules(bid.granted));
        for agent in self.lineage() {
            grants.extend(agent.session.read(|state| rules(&state.turn.granted)));
        }
        // A hook answers the questions of the mode, and none about a rule or the sandbox.
        if bid.hook.allows && mode != Mode::Plan {
            mode = mode.max(Mode::Auto);
            grants.extend(bid.tool.parse().ok().filter(|_| crate::mcp::is_tool(bid.tool)));
        }
        let decision = self.consult(bid, mode, &self.run.setup.settings.permissions, &grants, tier);
        let decision = self.within_pod(decision);
        let (verdict, reason) =
            match self.beyond_role(bid, tier).or_else(|| self.denied_in_original(bid, tier)) {
                Some(reason) => (Verdict::Deny, reason),
                None if bid.hook.asks && decision.verdict == Verdict::Allow => {
                    (Verdict::Ask, bid.hook.reason.clone())
                }
                None => match &self.run.setup.playback {
                    Some(playback)
                        if decision.verdict == Verdict::Allow
                            && !self.is_cleared(bid, &decision, tier) =>
                    {
                        (Verdict::Deny, playback.refuse(&subject(bid.tool, bid.effect)))
                    }
                    _ => return decision,
                },
            };
        Decision { verdict, reason, rules: Vec::new(), ..decision }
    }

    pub(crate) async fn judge(
        &self,
        call_id: &str,
        tool: &str,
        effect: &Effect,
        source: Source,
        tier: Tier,
    ) -> Result<Ruling, Problem> {
        self.weigh(Bid { source, ..Bid::new(call_id, tool, effect) }, tier).await
    }

    pub(crate) async fn weigh(&self, bid: Bid<'_>, tier: Tier) -> Result<Ruling, Problem> {
        let (decision, &Bid { call_id, tool, effect, .. }) = (self.decide(&bid, tier), &bid);
        if decision.verdict == Verdict::Ask {
            let is_cleared = self.is_cleared(&bid, &decision, tier);
            let outcome = self.ask(call_id, tool, effect, &decision, is_cleared).await?;
            return Ok(Ruling { unlogged: None, outcome: outcome.map(|()| decision.reach) });
        }
        let allowed = decision.verdict == Verdict::Allow;
        let verdict = PermissionResolved {
            call_id: call_id.to_owned(),
            allowed,
            decided_by: Decider::Policy.into(),
            reason: decision.reason.clone(),
            ..Default::default()
        };
        let outcome = if allowed { Ok(decision.reach) } else { Err(decision.reason) };
        Ok(Ruling { unlogged: Some(Data::PermissionResolved(verdict)), outcome })
    }

    /// Judges a command's or a browser's connection. The inner error says why it may not be made.
    pub(crate) async fn judge_connection(
        &self,
        effect: Effect,
    ) -> Result<Result<(), String>, Problem> {
        const TOOL: &str = "run_shell";
        let decision = self.decide(&Bid::new("", TOOL, &effect), Tier::Full);
        match decision.verdict {
            Verdict::Allow => Ok(Ok(())),
            Verdict::Deny => Ok(Err(decision.reason)),
            Verdict::Ask => {
                // A process left in the background belongs to no call. Nor does a browser, which
                // goes on using a host after the call that first needed it.
                let (call_id, tool) = self.session.read(|state| {
                    let started = state.turn.calls.iter().filter(|call| call.started.is_some());
                    let mut askers = started.filter_map(|call| match &*call.request.tool {
                        TOOL => Some((call.request.call_id.clone(), TOOL.to_owned())),
                        tool => browser::is_tool(tool).then(|| (String::new(), tool.to_owned())),
                    });
                    askers.next().unwrap_or_else(|| (String::new(), TOOL.to_owned()))
                });
                let verdict = self.ask(&call_id, &tool, &effect, &decision, false).await?;
                Ok(verdict.map_err(|why| match &effect {
                    Effect::Connect { host, .. } => gate::with_remedy(&why, host),
                    _ => why,
                }))
            }
        }
    }
}
