//! Standing in for the client that added a schedule or a goal: its directory, its environment, and
//! for as long as this supervisor lives, its secrets.

use sha2::{Digest, Sha256};
use stell_proto::Problem;
use stell_proto::v1::{Caller, Outlook, Prompt, Trigger};
use stell_store::Environment;
use stell_timetable::{Charter, Kind};
use tokio::task::block_in_place;

use super::outlook;
use super::shelf::Entry;
use crate::lock;
use crate::paths::text;
use crate::setup::{Setup, Variables};
use crate::supervisor::Supervisor;
use crate::tasks::workflow;
use crate::turns::{self, Order};

const DEFAULT_QUESTION_TIMEOUT_S: u32 = 3600;
const MAX_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) charter: Charter,
    pub(super) secrets: Variables,
    pub(super) outlook: Outlook,
}

/// Finds now what would otherwise be found at night. A missing key is only pointed out.
pub(super) fn draw_up(
    supervisor: &Supervisor,
    caller: Caller,
    prompt: Prompt,
    in_place: bool,
    question_timeout_s: u32,
) -> Result<Draft, Problem> {
    if serde_json::to_vec(&prompt).map_err(Problem::failed)?.len() > MAX_BYTES {
        let most = MAX_BYTES >> 10;
        return Err(Problem::invalid(format!("the prompt and its flags take over {most} KiB"))
            .hint("put the text in a file of the project, and name that"));
    }
    let (order, lender) = (Order::of(supervisor, prompt)?, caller.environment.clone());
    let setup = block_in_place(|| Setup::of_caller(&supervisor.home, caller, &order.overrides))?;
    if !in_place && setup.project.location.git.is_none() {
        let root = setup.project.location.root.display();
        return Err(Problem::invalid(format!(
            "a worktree needs a git repository, and {root} is none"
        ))
        .hint("run `git init` and commit, or let it change your own files with --in-place"));
    }
    let Environment { variables, withheld } = setup.stored_environment();
    let mut charter = Charter {
        directory: text(&setup.directory),
        variables,
        withheld,
        overrides: order.overrides.clone(),
        in_place,
        question_timeout_s: match question_timeout_s {
            0 => DEFAULT_QUESTION_TIMEOUT_S,
            given => given,
        },
        ..Charter::default()
    };
    let secrets = borrow(&mut charter, &key_names(&setup), &lender);
    let outlook = block_in_place(|| outlook::of(supervisor, &setup, &charter))?;
    match (turns::lack(&setup, &[])?, &order.workflow) {
        (None, _) => turns::vet(setup, order)?,
        (Some(_), Some(call)) => drop(workflow::load(&setup, call)?),
        (Some(_), None) => {}
    }
    Ok(Draft { charter, secrets, outlook })
}

/// The client as it is stored.
pub(super) fn caller(charter: &Charter) -> Caller {
    let (directory, environment) = (charter.directory.clone(), charter.variables.clone());
    Caller { directory, environment, ..Caller::default() }
}

fn key_names(setup: &Setup) -> Vec<String> {
    stell_gateway::key_variables(&setup.settings.providers)
}

/// The lender's keys, and those of its other secrets that the first client had too.
fn borrow(charter: &mut Charter, keys: &[String], lender: &Variables) -> Variables {
    let mut secrets = lender.clone();
    secrets.retain(|name, _| keys.contains(name) || charter.withheld.contains(name));
    let lent_keys = secrets.iter().filter(|(name, _)| keys.contains(name));
    charter.key_hashes.extend(lent_keys.map(|(name, key)| (name.clone(), hash(key))));
    secrets
}

fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(format!("the key of a schedule or a goal: {key}")))
}

impl<T: Kind> Entry<T> {
    pub(super) fn caller(&self) -> Caller {
        let mut caller = self.read(|record| caller(&record.charter));
        caller.environment.extend(lock(&self.secrets).clone());
        caller
    }

    /// With the settings, and the trust, as they are now.
    pub(super) fn setup(&self, supervisor: &Supervisor) -> Result<Setup, Problem> {
        let flags = self.read(|record| record.charter.overrides.clone());
        block_in_place(|| Setup::of_caller(&supervisor.home, self.caller(), &flags))
    }

    /// As `setup`, if it has every secret that a turn needs.
    pub(super) fn ready(&self, supervisor: &Supervisor) -> Result<Setup, Problem> {
        let setup = self.setup(supervisor)?;
        let mut withheld = self.read(|record| record.charter.withheld.clone());
        withheld.retain(|name| !setup.variables().contains_key(name));
        turns::lack(&setup, &withheld)?.map_or(Ok(setup), |lack| Err(Problem::failed(lack)))
    }

    /// Takes a client's secrets in place of its own, and tries again if it is held.
    pub(super) fn borrow_from(
        &self,
        supervisor: &Supervisor,
        lender: &Caller,
    ) -> Result<(), Problem> {
        let keys = self.setup(supervisor).map(|setup| key_names(&setup)).unwrap_or_default();
        self.update(|record| {
            lock(&self.secrets).extend(borrow(&mut record.charter, &keys, &lender.environment));
            record.hold = None;
        })
    }

    /// The hashes of the keys that a restart has cost it.
    pub(super) fn lost_keys(&self) -> Variables {
        let mut lost = self.read(|record| record.charter.key_hashes.clone());
        lost.retain(|name, _| !lock(&self.secrets).contains_key(name));
        lost
    }

    /// Another key under the same name may be another account's, and is not taken unasked.
    pub(super) fn recognise(&self, variables: &Variables) {
        let mut found = self.lost_keys();
        found.retain(|name, known| variables.get(name).is_some_and(|key| hash(key) == *known));
        if found.is_empty() {
            return;
        }
        let keys = variables.iter().filter(|(name, _)| found.contains_key(*name));
        lock(&self.secrets).extend(keys.map(|(name, key)| (name.clone(), key.clone())));
        if let Err(problem) = self.update(|record| record.hold = None) {
            tracing::warn!(id = %self.id, %problem, "a {} stays held", T::NOUN);
        }
    }

    /// For its next turn. The trigger has yet to name it.
    pub(super) fn trigger(&self, number: u32) -> Trigger {
        let question_timeout_s = self.read(|record| record.charter.question_timeout_s);
        Trigger { number, question_timeout_s, ..Trigger::default() }
    }
}
