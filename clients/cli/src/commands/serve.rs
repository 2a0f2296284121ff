//! `stell serve`.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use stell_connection::{Connector, caller};
use stell_proto::v1::ListenRequest;
use stell_proto::{Home, Problem};
use tonic::Code;

use super::{Client, Run};
use crate::failure::Outcome;
use crate::host::{self, Host};
use crate::target;
use crate::terminal::output;

const ON_DEMAND_IDLE_SECONDS: u64 = 600;

/// Run the supervisor in the foreground
///
/// Other commands start one when they need it. This is for a service manager, for watching it, or
/// for letting other machines in.
#[derive(Debug, Args)]
pub(crate) struct Serve {
    /// Also serve TLS on this HOST:PORT, and print the address for remote clients; port 0 picks one
    ///
    /// They work in this directory, with this environment and its keys. Whoever has the address can
    /// do all that you can. If a supervisor is running already, it begins to listen and this returns.
    /// The port also serves the web page, which `stell token create --qr` opens on a phone.
    #[arg(long, value_name = "ADDR", conflicts_with = "idle_exit")]
    listen: Option<String>,
    /// Leave after this long with nothing to do [default: never]
    #[arg(long, value_name = "SECONDS")]
    idle_exit: Option<u64>,
    #[arg(long, hide = true)]
    on_demand: bool,
}

impl Run for Serve {
    fn run(self, host: Host) -> Outcome {
        target::stay_here("serve")?;
        let seconds = self.idle_exit.or(self.on_demand.then_some(ON_DEMAND_IDLE_SECONDS));
        let listen = match self.listen {
            Some(address) => Some(ListenRequest { address, caller: Some(caller(Path::new("."))?) }),
            None => None,
        };
        let (on_demand, idle_exit) = (self.on_demand, seconds.map(Duration::from_secs));
        let how = host::Serve { on_demand, idle_exit, listen: listen.clone() };
        match ((host.serve)(Home::from_env()?, how), listen) {
            (Err(problem), Some(request)) if problem.code == Code::AlreadyExists => {
                Run::run(AskToListen(request), host)
            }
            (served, _) => Ok(served?),
        }
    }
}

/// For a supervisor that runs already, and whose turns must not be disturbed.
struct AskToListen(ListenRequest);

impl Client for AskToListen {
    async fn run(self) -> Outcome {
        let connection = Connector::new(Home::from_env()?)?.connect().await?;
        let listening = connection.access().listen(self.0).await.map_err(Problem::from);
        let listening = listening.map_err(|problem| match problem.code {
            Code::Unimplemented => Problem::failed("the running supervisor is too old to listen")
                .hint("first run `stell stop`; its turns go on in the next"),
            _ => problem,
        })?;
        output::line(&listening.get_ref().address)?;
        output::tell(format_args!(
            "The supervisor was running already (pid {}). It listens until `stell stop`.",
            connection.status().pid
        ));
        Ok(())
    }
}
