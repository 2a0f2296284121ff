//! `stell remote`.

use std::io::{self, IsTerminal, Read};

use clap::{Args, Subcommand};
use serde::Serialize;
use stell_connection::Connector;
use stell_proto::{Address, Home, Problem};

use super::Client;
use crate::failure::Outcome;
use crate::remotes::{self, Remotes};
use crate::stored::Stored;
use crate::terminal::{output, secret, table};

const MAX_ADDRESS_BYTES: u64 = 4 << 10;

/// Save, list and forget the addresses of supervisors on other machines
///
/// `--remote NAME` and `STELL_REMOTE=NAME` then send any command to one.
#[derive(Debug, Args)]
pub(crate) struct Remote {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Try an address, and save it in place of any of that name
    Add {
        /// What to call it
        name: String,
        /// What `stell serve --listen` or `stell token create` printed, in quotes; `-` reads it from
        /// stdin, which keeps its token out of your shell's history
        address: String,
    },
    /// List the saved addresses, without their tokens
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Forget an address; its token lasts until it is revoked
    Remove {
        /// The remote
        name: String,
    },
}

#[derive(Serialize)]
struct Row {
    name: String,
    /// `HOST:PORT`.
    address: String,
    pin: Option<String>,
}

impl Client for Remote {
    async fn run(self) -> Outcome {
        let home = Home::from_env()?;
        match self.action {
            Action::Add { name, address } => add(home, name, address).await,
            Action::List { json } => list(&home, json),
            Action::Remove { name } => {
                remotes::require_name(&name)?;
                Remotes::update(&home, |saved| {
                    saved.remotes.remove(&name).ok_or_else(|| remotes::unknown(&name))
                })?;
                output::line(format_args!("Removed {name}."))
            }
        }
    }
}

async fn add(home: Home, name: String, address: String) -> Outcome {
    remotes::require_name(&name)?;
    let address: Address = match address.as_str() {
        "-" if io::stdin().is_terminal() => secret::ask("Address:").await?.parse()?,
        "-" => io::read_to_string(io::stdin().take(MAX_ADDRESS_BYTES))
            .map_err(|error| Problem::failed(format!("cannot read stdin: {error}")))?
            .parse()?,
        given => given.parse()?,
    };
    Connector::dialling(home.clone(), address.clone(), output::warn)?.connect().await?;
    let old =
        Remotes::update(&home, |saved| Ok(saved.remotes.insert(name.clone(), address.reveal())))?;
    let verb = if old.is_some() { "Replaced" } else { "Saved" };
    output::line(format_args!("{verb} {name}, at {address}. `--remote {name}` uses it."))
}

fn list(home: &Home, json: bool) -> Outcome {
    let row = |(name, address): (String, String)| {
        let address: Address = address.parse()?;
        Ok(Row { name, address: address.to_string(), pin: address.pin.map(|pin| pin.to_string()) })
    };
    let rows: Result<Vec<Row>, Problem> =
        Remotes::read(home)?.remotes.into_iter().map(row).collect();
    match rows? {
        rows if json => output::json(&rows),
        rows if rows.is_empty() => {
            output::tell("No remote is saved. `stell remote add NAME ADDRESS` saves one.");
            Ok(())
        }
        rows => {
            let cells = |it: Row| [it.name, it.address, it.pin.unwrap_or_else(|| "-".to_owned())];
            table::print(["NAME", "ADDRESS", "PIN"], rows.into_iter().map(cells))
        }
    }
}
