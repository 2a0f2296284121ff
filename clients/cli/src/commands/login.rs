//! `stell login`: stores a provider's key, or removes it.

use std::io::{self, IsTerminal, Read};

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{GetProviderRequest, RemoveKeyRequest, StoreKeyRequest};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::target;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, secret};

/// Room for a long signed token.
const MAX_KEY_BYTES: u64 = 16 << 10;

/// Store a provider's key
///
/// On a terminal the key is asked for, and not shown. Otherwise it is read from stdin. It is kept in
/// a file that only you can read, and counts wherever no variable or command gives a key.
#[derive(Debug, Args)]
pub(crate) struct Login {
    /// The provider [default: that of the model in the settings]
    provider: Option<String>,
    /// Caught here, because the parser's own complaint would repeat a key.
    #[arg(hide = true)]
    misplaced: Vec<String>,
    #[command(flatten)]
    place: Place,
    /// Remove the stored key
    #[arg(long)]
    remove: bool,
}

impl Client for Login {
    async fn run(self) -> Outcome {
        if !self.misplaced.is_empty() {
            return Err(Problem::invalid("a key is never an argument, which other users can see")
                .hint("run `stell login PROVIDER`, and paste the key or pipe it in")
                .into());
        }
        let (caller, provider) = (Some(self.place.caller()?), self.provider.unwrap_or_default());
        let mut providers = connect().await?.providers();
        if self.remove {
            let removed = providers.remove_key(RemoveKeyRequest { caller, provider }).await?;
            return output::line(match clean(&removed.get_ref().provider, Shape::Line).as_str() {
                "" => "No key was stored for that provider.".to_owned(),
                name => format!("Removed the key of {name}{}.", target::there()),
            });
        }

        let request = GetProviderRequest { caller: caller.clone(), provider };
        let found =
            providers.get_provider(request).await?.into_inner().provider.unwrap_or_default();
        let name = clean(&found.name, Shape::Line);
        let key = match io::stdin() {
            stdin if stdin.is_terminal() => secret::ask(&format!("Key for {name}:")).await?,
            stdin => read_key(stdin)?,
        };
        providers.store_key(StoreKeyRequest { caller, provider: found.name, key }).await?;
        if !found.key_origin.is_empty() {
            output::warn(&format!("{} is set, and its key comes first", found.key_origin));
        }
        output::line(format_args!("Stored the key of {name}{}.", target::there()))
    }
}

fn read_key(stdin: impl Read) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    let length = stdin
        .take(MAX_KEY_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Problem::failed(format!("cannot read the key from stdin: {error}")))?;
    if length as u64 > MAX_KEY_BYTES {
        return Err(Problem::invalid("stdin holds over 16 KiB, which is too long for a key"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
