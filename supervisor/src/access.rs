//! Letting other machines in: whether and where the supervisor serves TLS, and to whom.
//!
//! The `listener` takes connections, the `crowd` bounds them, and the API's door checks each call
//! against the `tokens`.

mod certificate;
mod crowd;
mod listener;
mod record;
mod station;
pub(crate) mod tokens;
mod versioned;

use std::env;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use stell_proto::v1::{Caller, ListenRequest, Overrides};
use stell_proto::{Address, Home, Mount, Problem, REMOTE_VARIABLE, TokenCheck};
use tokio::net::TcpListener;
use tokio::task::block_in_place;
use tonic::Code;

pub(crate) use self::crowd::Guest;
use self::record::Record;
pub(crate) use self::station::Station;
use self::tokens::Tokens;
use crate::lock;
use crate::paths::text;
use crate::setup::{Serve, Setup};
use crate::supervisor::Supervisor;
use crate::words::shorten;

/// Makes what answers the requests on the TLS port that are not for the API.
pub type Page = fn(Mount) -> axum::Router;

/// What the executable says about the TLS port.
#[derive(Debug)]
pub struct Listening {
    /// With none, it is opened only if the settings say so, or if a killed supervisor had it open.
    pub asked: Option<ListenRequest>,
    pub page: Option<Page>,
}

#[derive(Debug)]
pub(crate) struct Access {
    pub(crate) tokens: Arc<Tokens>,
    station: Mutex<Option<Arc<Station>>>,
    /// Held while the port is being opened.
    opening: tokio::sync::Mutex<()>,
    page: OnceLock<Page>,
}

impl Access {
    pub(crate) fn new(home: &Home) -> Self {
        Self {
            tokens: Arc::new(Tokens::new(home)),
            station: Mutex::default(),
            opening: tokio::sync::Mutex::default(),
            page: OnceLock::new(),
        }
    }

    /// `None` while the supervisor does not listen.
    pub(crate) fn station(&self) -> Option<Arc<Station>> {
        lock(&self.station).clone()
    }

    /// Whose keys a recovered turn gets, since no remote client brings any.
    pub(crate) fn lender(&self) -> Option<Caller> {
        self.station().map(|station| station.caller.clone())
    }
}

/// Opens the port, if that is due as a supervisor starts. Unless it was `asked` for, a failure must
/// not keep local clients from their supervisor.
pub(crate) async fn start(supervisor: &Arc<Supervisor>, how: Listening) -> Result<(), Problem> {
    if let Some(page) = how.page {
        supervisor.access.page.get_or_init(|| page);
    }
    if let Some(request) = how.asked {
        let address = listen(supervisor, request).await?;
        let _ = writeln!(io::stdout(), "{}", address.reveal());
    } else if let Err(problem) = resume(supervisor).await {
        tracing::warn!(%problem, "not serving TLS");
        let _ = writeln!(io::stderr(), "warning: not serving TLS: {problem}");
    }
    Ok(())
}

/// Does what `stell serve --listen` asks, and gives the address for it to print.
pub(crate) async fn listen(
    supervisor: &Arc<Supervisor>,
    request: ListenRequest,
) -> Result<Address, Problem> {
    let (home, ListenRequest { address, caller }) = (&supervisor.home, request);
    let caller = caller.ok_or_else(|| Problem::invalid("the request has no `caller`"))?;
    let (host, port) = host_and_port(&address)?;
    let (directory, environment, token) = block_in_place(|| {
        let setup = Setup::of_caller(home, caller.clone(), &Overrides::default())?;
        let token = supervisor.access.tokens.for_serve()?;
        Ok::<_, Problem>((text(&setup.directory), setup.stored_environment(), token))
    })?;
    // Those who have the old address can come back if the old port is still free.
    let old = Record::read(home)?.filter(|old| port == 0 && old.host == host);
    let ports = Vec::from_iter(old.map(|old| old.port).into_iter().chain([port]));
    let station = open(supervisor, &host, &ports, caller).await?;
    block_in_place(|| {
        Record { host, port: station.bound.port(), directory, environment }.write(home)
    })?;
    Ok(station.address(token))
}

/// For a supervisor that has been told to stop. Only after a kill does the next one listen unasked.
pub(crate) fn finish(supervisor: &Supervisor) {
    Record::remove(&supervisor.home);
}

/// Listens where a killed supervisor did, or else where the settings say.
async fn resume(supervisor: &Arc<Supervisor>) -> Result<(), Problem> {
    let (host, port, caller) = match Record::read(&supervisor.home)? {
        Some(Record { host, port, directory, environment }) => {
            let mut own = own_caller().environment;
            own.retain(|name, _| environment.withheld.contains(name));
            own.extend(environment.variables);
            (host, port, Caller { directory, environment: own, ..Caller::default() })
        }
        None => {
            let Some(address) = Serve::read(&supervisor.home)?.listen else { return Ok(()) };
            let (host, port) = host_and_port(&address)?;
            (host, port, own_caller())
        }
    };
    open(supervisor, &host, &[port], caller).await.map(drop)
}

/// Listens on the first of `ports` that is free. If it does already, the station is renewed.
async fn open(
    supervisor: &Arc<Supervisor>,
    host: &str,
    ports: &[u16],
    caller: Caller,
) -> Result<Arc<Station>, Problem> {
    let access = &supervisor.access;
    let _opening = access.opening.lock().await;
    let (socket, bound) = match access.station() {
        Some(old) if ports.iter().any(|port| old.is_at(host, *port)) => (None, old.bound),
        Some(old) => {
            let refusal = format!("the supervisor already listens on {}", old.bound);
            return Err(Problem::new(Code::AlreadyExists, refusal)
                .hint("first run `stell stop`; its turns go on in the next"));
        }
        None => {
            let socket = bind(host, ports).await?;
            let bound = socket.local_addr().map_err(Problem::failed)?;
            (Some(socket), bound)
        }
    };
    let tokens = access.tokens.clone();
    let check: TokenCheck = Arc::new(move |secret: &str| tokens.find(secret).map(drop));
    let page = access.page.get().map(|page| (*page, check));
    let station = block_in_place(|| Station::new(&supervisor.home, host, bound, caller, page));
    let station = Arc::new(station?);
    // Every remote request carries these keys. One that may only read must not be what sets work going.
    supervisor.unattended.recognise(Some(&station.caller));
    *lock(&access.station) = Some(station.clone());
    if let Some(socket) = socket {
        tracing::info!(%bound, "serving TLS");
        tokio::spawn(listener::serve(supervisor.clone(), socket, supervisor.busy()));
    }
    Ok(station)
}

async fn bind(host: &str, ports: &[u16]) -> Result<TcpListener, Problem> {
    let mut failure = (0, io::Error::from(ErrorKind::InvalidInput));
    for &port in ports {
        match TcpListener::bind((host, port)).await {
            Ok(socket) => return Ok(socket),
            Err(error) => failure = (port, error),
        }
    }
    let (port, error) = failure;
    Err(Problem::failed(format!("cannot listen on port {port} of {host}: {error}")).hint(
        match error.kind() {
            ErrorKind::AddrInUse | ErrorKind::PermissionDenied => "give another port, or 0 for any",
            _ => "give one of this machine's addresses, or 0.0.0.0 for all of them",
        },
    ))
}

fn host_and_port(address: &str) -> Result<(String, u16), Problem> {
    match Address::host_and_port(address) {
        Some((host, Some(port))) => Ok((host, port)),
        _ => Err(Problem::invalid(format!("cannot listen on {:?}", shorten(address, 80)))
            .hint("give HOST:PORT, such as 127.0.0.1:7836, 0.0.0.0:7836 or [::]:7836")),
    }
}

/// Where this process stands. One that a client or launchd has started is in `/`, and takes its home.
pub(crate) fn own_caller() -> Caller {
    let directory = env::current_dir().ok().filter(|it| it != Path::new("/"));
    let environment = env::vars_os()
        .filter(|(name, _)| name != REMOTE_VARIABLE)
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Caller {
        directory: text(&directory.or_else(env::home_dir).unwrap_or_default()),
        environment: environment.collect(),
        ..Caller::default()
    }
}
