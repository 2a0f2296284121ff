//! A gRPC client that knows only what `stell status` tells any program.

use stell_proto::v1::{Caller, CreateSessionRequest, Prompt};
use stell_proto::{Address, Problem};
use tokio::runtime::{self, Runtime};
use tonic::Request;
use tonic::transport::{Channel, Endpoint};

use crate::harness::{KEY, KEY_VARIABLE, Launch, PATIENCE, World};

/// It reads from its socket only within [`Self::wait`].
pub(crate) struct Client {
    pub(crate) channel: Channel,
    pub(crate) token: String,
    runtime: Runtime,
}

impl Client {
    /// Starts the world's supervisor, if none runs.
    pub(crate) fn connect(world: &World) -> Self {
        world.stell(["sessions"]).run().success();
        let status = world.stell(["status", "--json"]).run().success().json();
        let token = world.read(status["token_file"].as_str().unwrap()).trim().to_owned();
        let address = format!("unix://{}", status["socket"].as_str().unwrap());
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let channel = runtime.block_on(Endpoint::from_shared(address).unwrap().connect()).unwrap();
        Self { channel, token, runtime }
    }

    /// Over TLS, with the address's token.
    pub(crate) fn dial(address: &Address) -> Result<Self, Problem> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let channel = runtime.block_on(address.connect())?;
        Ok(Self { channel, token: address.token.clone(), runtime })
    }

    pub(crate) fn signed<T>(&self, message: T) -> Request<T> {
        with_token(&self.token, message)
    }

    #[track_caller]
    pub(crate) fn wait<T>(&self, call: impl Future<Output = T>) -> T {
        let in_time = self.runtime.block_on(async { tokio::time::timeout(PATIENCE, call).await });
        in_time.expect("gave up waiting for a call")
    }
}

pub(crate) fn with_token<T>(token: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request
}

/// A client that stands in the world's project.
pub(crate) fn caller(world: &World) -> Option<Caller> {
    let home = world.home.to_str().unwrap();
    let variables = [("HOME", home), ("PATH", "/usr/bin:/bin"), (KEY_VARIABLE, KEY)];
    Some(Caller {
        directory: world.project.to_str().unwrap().into(),
        environment: variables.map(|(name, value)| (name.into(), value.into())).into(),
        ..Caller::default()
    })
}

/// Makes one call, as in `rpc!(client, FileServiceClient.read_file(request))`, and gives its message.
macro_rules! rpc {
    ($client:expr, $service:ident.$method:ident($request:expr)) => {
        $client
            .wait($service::new($client.channel.clone()).$method($client.signed($request)))
            .map(tonic::Response::into_inner)
    };
}
pub(crate) use rpc;

/// A new session in the world's project, with a first turn.
pub(crate) fn creation(world: &World, prompt: &str) -> CreateSessionRequest {
    let prompt = Prompt { text: prompt.into(), ..Prompt::default() };
    CreateSessionRequest { caller: caller(world), prompt: Some(prompt), worktree: false }
}
