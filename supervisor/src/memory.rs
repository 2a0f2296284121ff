//! Memory at work: recalling it for a prompt, and having models propose what to add to it. Nothing
//! here changes a memory. Only the user does, through the API.

mod consolidation;
mod extraction;
mod ledger;
mod meaning;
mod recall;
mod remember;
mod report;
mod scribe;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use stell_gateway::Route;
use stell_memory::{Candidate, Library, ModelName, Secrets, Settings, Shelves};
use stell_proto::Problem;
use stell_proto::v1::MemoryCandidateCreated;
use stell_proto::v1::event::Data;
use tokio::time::Instant;

use self::consolidation::Lulls;
pub(crate) use self::consolidation::tend;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::recall::recall;
pub(crate) use self::remember::TOOLS;
pub(crate) use self::report::report;
use crate::agent::Agent;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::words::shorten;

#[derive(Debug, Default)]
pub(crate) struct Memories {
    shelves: Shelves,
    /// When recall last looked at every file that a project sees.
    swept: Mutex<HashMap<PathBuf, Instant>>,
    lulls: Lulls,
    /// Held while memories are embedded, so that none is paid for twice.
    embedding: tokio::sync::Mutex<()>,
}

/// The memories that one client sees, with its settings and its keys.
#[derive(Clone, Debug)]
pub(crate) struct Desk {
    supervisor: Arc<Supervisor>,
    setup: Arc<Setup>,
    pub(crate) library: Library,
}

impl Desk {
    pub(crate) fn new(supervisor: &Arc<Supervisor>, setup: Arc<Setup>) -> Self {
        let withheld = setup.stored_environment().withheld;
        let secrets = withheld.iter().filter_map(|name| setup.variables().get(name).cloned());
        let library = supervisor.memories.shelves.library(
            &supervisor.home.path().join("memory"),
            &setup.project.folder.join("memory"),
            Secrets::knowing(secrets),
        );
        Self { supervisor: supervisor.clone(), setup, library }
    }

    fn of(agent: &Agent) -> Self {
        Self::new(agent.supervisor(), agent.run.setup.clone())
    }

    fn settings(&self) -> &Settings {
        &self.setup.settings.memory
    }

    fn route(&self, model: &ModelName) -> Result<Route, Problem> {
        Ok(self.setup.routes_of(model.as_str())?.swap_remove(0))
    }

    /// The start of a text, as it may be sent to a provider that the session does not use.
    fn excerpt(&self, text: &str, limit: usize) -> String {
        // A secret that the cut goes through would no longer look like one.
        let start = &text[..text.floor_char_boundary(2 * limit)];
        shorten(&self.library.secrets().redact(start), limit)
    }
}

/// Starts what follows the turn of a top session, and waits for none of it.
pub(crate) fn after_turn(agent: &Arc<Agent>) {
    let desk = Desk::of(agent);
    extraction::start(&desk, &agent.session);
    consolidation::schedule(desk, &agent.session);
}

fn created(candidate: &Candidate) -> Data {
    let (id, text) = (candidate.id.clone(), candidate.text.clone());
    Data::MemoryCandidateCreated(MemoryCandidateCreated { id, text })
}
