//! Users' shells in agents' workspaces. Each lives for as long as its client reads from it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use stell_proto::v1::{OpenTerminalResponse, TerminalEnd};
use stell_proto::{Problem, SessionId};
use stell_sandbox::{Screen, Terminal, TerminalLaunch};
use tokio::sync::mpsc;
use tonic::{Code, Status};

use super::booth::Booth;
use crate::lock;
use crate::session::Session;
use crate::supervisor::Supervisor;
use crate::visit::Visit;
use crate::words::shorten;

const MAX_TERMINALS: usize = 64;
const CHUNK_BYTES: usize = 32 << 10;

pub(crate) type Outlet = mpsc::Sender<Result<OpenTerminalResponse, Status>>;

#[derive(Debug, Default)]
pub(crate) struct Terminals(Mutex<HashMap<String, Seat>>);

#[derive(Debug)]
struct Seat {
    session: SessionId,
    /// `None` while it starts.
    terminal: Option<Arc<Terminal>>,
}

impl Terminals {
    pub(crate) fn has(&self, session: &SessionId) -> bool {
        lock(&self.0).values().any(|seat| seat.session == *session)
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(crate) fn find(&self, name: &str) -> Result<Arc<Terminal>, Problem> {
        lock(&self.0).get(name).and_then(|seat| seat.terminal.clone()).ok_or_else(|| {
            Problem::new(Code::NotFound, format!("no terminal {:?} is open", shorten(name, 40)))
        })
    }

    fn reserve(&self, session: &SessionId) -> Result<String, Problem> {
        let (mut seats, name) = (lock(&self.0), format!("{:016x}", rand::random::<u64>()));
        if seats.len() >= MAX_TERMINALS {
            return Err(Problem::limit(format!("{MAX_TERMINALS} terminals are open already")));
        }
        seats.insert(name.clone(), Seat { session: session.clone(), terminal: None });
        Ok(name)
    }
}

/// Starts a shell in the background. All that becomes of it goes to `out`.
pub(crate) fn open(
    supervisor: Arc<Supervisor>,
    session: Arc<Session>,
    (visit, screen): (Visit, Screen),
    out: Outlet,
) -> Result<(), Problem> {
    crate::scenarios::refuse_a_stage(&visit.site.setup.project)?;
    let (name, busy) = (supervisor.terminals.reserve(&session.id)?, supervisor.busy());
    tokio::spawn(async move {
        let last = serve(&supervisor, &session, &name, (&visit, screen), &out).await;
        lock(&supervisor.terminals.0).remove(&name);
        drop((visit, busy));
        let _ = out.send(last.map_err(Status::from)).await;
    });
    Ok(())
}

/// Gives the last response.
async fn serve(
    supervisor: &Supervisor,
    session: &Session,
    name: &str,
    (visit, screen): (&Visit, Screen),
    out: &Outlet,
) -> Result<OpenTerminalResponse, Problem> {
    let site = &visit.site;
    let scratch = tempfile::tempdir_in(supervisor.home.path()).map_err(Problem::failed)?;
    let booth = Booth::open(supervisor, site, visit.level, scratch.path()).await?;
    // One may be recorded meanwhile, and none can widen a permission.
    booth.sentry.spare(&[site.workspace.join(crate::scenarios::FOLDER)])?;
    let mut environment = booth.environment.clone();
    environment.insert("TERM".to_owned(), "xterm-256color".to_owned());
    environment.retain(|name, _| !matches!(name.as_str(), "COLUMNS" | "LINES"));
    let shell = environment.get("SHELL").filter(|shell| !shell.is_empty());
    let words = vec![shell.map_or("/bin/sh", String::as_str).into()];
    let (policy, directory) = (booth.policy.clone(), site.directory.clone());
    let launch = TerminalLaunch { policy, words, directory, environment, screen };

    let relay = async {
        let terminal =
            Arc::new(Terminal::start(&booth.pen, launch).await.map_err(Problem::failed)?);
        let seat = Seat { session: session.id.clone(), terminal: Some(terminal.clone()) };
        lock(&supervisor.terminals.0).insert(name.to_owned(), seat);
        let send = async |response| out.send(Ok(response)).await.map_err(Problem::failed);
        let warnings = booth.warnings.clone();
        send(OpenTerminalResponse { terminal: name.into(), warnings, ..Default::default() })
            .await?;
        let mut chunk = vec![0; CHUNK_BYTES];
        while let count @ 1.. = terminal.read(&mut chunk).await {
            send(OpenTerminalResponse { output: chunk[..count].into(), ..Default::default() })
                .await?;
        }
        Ok(TerminalEnd { exit_status: terminal.process.wait().await.code() })
    };
    let end = tokio::select! {
        end = relay => end,
        () = out.closed() => Ok(TerminalEnd::default()),
        () = supervisor.stopping.cancelled() => {
            Err(Problem::new(Code::Aborted, "the supervisor was stopped"))
        }
    };
    let warning = booth.close().await?;
    // A client that has hung up would never hear of it otherwise.
    warning.iter().try_for_each(|warning| session.warn(warning.clone()))?;
    let warnings = Vec::from_iter(warning);
    Ok(OpenTerminalResponse { end: Some(end?), warnings, ..Default::default() })
}
