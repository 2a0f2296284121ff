//! The supervisor's part in a local gateway: what the names of models mean, and a session that
//! holds the accounts. No prompt and no reply reaches this module.

use std::sync::Arc;

use stell_gateway::Route;
use stell_proto::v1::event::Data;
use stell_proto::v1::{GatewayServed, Model, SessionCreated};
use stell_proto::{Problem, VERSION};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::block_in_place;
use tonic::Code;

use crate::paths::text;
use crate::session::Session;
use crate::setup::Setup;
use crate::supervisor::Supervisor;

/// The name of the model in the settings.
const DEFAULT: &str = "default";
const MAX_BATCH: usize = 256;

/// Callers are written for one provider, so a name without any is a model of the usual one.
pub(crate) fn routes(setup: &Setup, name: &str) -> Result<Vec<Route>, Problem> {
    let usual = setup.settings.model.as_ref().and_then(|model| model.as_str().split_once('/'));
    match usual {
        _ if name == DEFAULT => setup.routes(),
        Some((provider, _)) if !name.contains('/') => {
            setup.routes_of(&format!("{provider}/{name}"))
        }
        _ => setup.routes_of(name),
    }
}

/// Those of the settings can be asked for even if their provider lists none.
pub(crate) fn with_usual_models(setup: &Setup, mut models: Vec<Model>) -> Vec<Model> {
    for route in setup.routes().unwrap_or_default() {
        if models.iter().all(|model| model.name != route.name()) {
            let (name, provider) = (route.name().to_owned(), route.provider().to_owned());
            let context_window = route.context_window();
            models.push(Model { name, provider, context_window, ..Default::default() });
        }
    }
    models
}

/// Logs requests on a task of its own, so that no caller waits for the disk. The supervisor stays
/// until this is dropped and all is logged.
#[derive(Debug)]
pub(crate) struct Accounts(UnboundedSender<GatewayServed>);

struct Clerk {
    supervisor: Arc<Supervisor>,
    setup: Arc<Setup>,
    port: u16,
    /// A gateway that serves nobody leaves none behind.
    session: Option<Arc<Session>>,
}

impl Accounts {
    pub(crate) fn open(supervisor: Arc<Supervisor>, setup: Arc<Setup>, port: u16) -> Self {
        let ((sender, mut receiver), busy) = (unbounded_channel(), supervisor.busy());
        let mut clerk = Clerk { supervisor, setup, port, session: None };
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, MAX_BATCH).await > 0 {
                if let Err(problem) = clerk.log(&batch) {
                    tracing::warn!(%problem, "requests to the gateway go uncounted");
                }
                batch.clear();
            }
            drop(busy);
        });
        Self(sender)
    }

    pub(crate) fn add(&self, served: GatewayServed) {
        let _ = self.0.send(served);
    }
}

impl Clerk {
    fn log(&mut self, batch: &[GatewayServed]) -> Result<(), Problem> {
        let events = || batch.iter().cloned().map(Data::GatewayServed);
        match self.session.as_ref().map(|session| session.append(events())) {
            // The user has deleted it.
            Some(Err(problem)) if problem.code == Code::NotFound => {}
            Some(outcome) => return outcome,
            None => {}
        }
        let (Supervisor { store, sessions, .. }, setup) = (&*self.supervisor, &self.setup);
        let id = sessions.new_id();
        block_in_place(|| store.save_environment(&id, &setup.stored_environment()))?;
        let created = Data::SessionCreated(SessionCreated {
            title: format!("Gateway on port {}", self.port),
            workspace: text(&setup.project.location.root),
            directory: text(&setup.directory),
            version: VERSION.to_owned(),
            ..Default::default()
        });
        let session = sessions.open(&id, None)?;
        session.append([created].into_iter().chain(events()))?;
        self.session = Some(session);
        Ok(())
    }
}
