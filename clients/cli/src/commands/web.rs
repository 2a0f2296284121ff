//! `stell web`.

use clap::Args;
use stell_web_client::Server;

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::{browser, output};

/// Watch, review and replay agents in a browser
///
/// It prints its address, opens it, and serves until it is ended. Turns go on after that. Whoever
/// has the address and can reach this machine's loopback can do all that you can.
#[derive(Debug, Args)]
pub(crate) struct Web {
    /// The port on 127.0.0.1; 0 picks a free one [default: 7835, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    place: Place,
}

impl Client for Web {
    async fn run(self) -> Outcome {
        let caller = self.place.caller()?;
        let connector = connect().await?.connector().clone();
        let server = Server::bind(connector, caller, self.port).await?;
        output::line(server.address())?;
        output::tell("Serving the web client. Ctrl-C ends it, and turns go on.");
        if !self.no_open {
            browser::open(&server.single_use_address());
        }
        Ok(server.run().await?)
    }
}
