//! `stell token`.

use std::time::SystemTime;

use clap::{Args, Subcommand, ValueEnum};
use stell_proto::v1::{
    AccessToken, CreateTokenRequest, CreateTokenResponse, ListTokensRequest, RevokeTokenRequest,
    TokenScope,
};
use stell_proto::{Address, name_of};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::text::{Shape, clean};
use crate::terminal::{output, qr, table, units};

/// Make, list and revoke the tokens that let remote clients in
#[derive(Debug, Args)]
pub(crate) struct Token {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Make a token, and print it once
    ///
    /// While the supervisor listens, it is printed as a whole address for remote clients.
    Create {
        /// What lists and logs call it [default: one that is made up]
        name: Option<String>,
        /// What its holder may do
        #[arg(long, value_enum, default_value_t = Scope::Watch)]
        scope: Scope,
        /// How long it lasts, such as 30m, 12h or 7d [default: 90d]
        #[arg(long, value_name = "TIME", value_parser = seconds)]
        expires: Option<u64>,
        /// Also show the web page's address with this token, as a QR code for a phone
        #[arg(long, conflicts_with = "json")]
        qr: bool,
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },
    /// List the tokens, without their secrets
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// End a token, and the streams that it has open
    Revoke {
        /// The token's name
        name: String,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Scope {
    /// Read sessions, their files and their changes
    Watch,
    /// That, and answer what agents ask
    Answer,
    /// All that you can
    Full,
}

impl From<Scope> for TokenScope {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Watch => Self::Watch,
            Scope::Answer => Self::Answer,
            Scope::Full => Self::Full,
        }
    }
}

impl Client for Token {
    async fn run(self) -> Outcome {
        let mut access = connect().await?.access();
        match self.action {
            Action::Create { name, scope, expires, qr, json } => {
                let request = CreateTokenRequest {
                    name: name.unwrap_or_default(),
                    scope: TokenScope::from(scope).into(),
                    lifetime_s: expires.unwrap_or_default(),
                };
                let created = access.create_token(request).await?.into_inner();
                if json { output::json(&created) } else { show(created, qr) }
            }
            Action::List { json } => {
                let tokens = access.list_tokens(ListTokensRequest {}).await?.into_inner().tokens;
                if json {
                    return output::json(&tokens);
                }
                let row = |it: &AccessToken| {
                    [it.name.clone(), name_of(it.scope()), units::ago(it.created), expiry(it)]
                };
                table::print(["NAME", "SCOPE", "CREATED", "EXPIRES"], tokens.iter().map(row))
            }
            Action::Revoke { name } => {
                access.revoke_token(RevokeTokenRequest { name: name.clone() }).await?;
                output::line(format_args!("Revoked {}.", clean(&name, Shape::Exact)))
            }
        }
    }
}

fn show(CreateTokenResponse { token, secret, address }: CreateTokenResponse, qr: bool) -> Outcome {
    let token = token.unwrap_or_default();
    output::line(clean(if address.is_empty() { &secret } else { &address }, Shape::Exact))?;
    let (name, scope) = (clean(&token.name, Shape::Exact), name_of(token.scope()));
    output::tell(format_args!("Made {name}, with the scope {scope}. It cannot be shown again."));
    if address.is_empty() {
        output::warn("the supervisor does not listen; `stell serve --listen ADDR` has it do so");
    } else if qr {
        show_page(&address.parse()?)?;
    }
    Ok(())
}

fn show_page(address: &Address) -> Outcome {
    let page = format!("https://{address}/?token={}", address.token);
    qr::tell(&page)?;
    output::line(page)?;
    if let Some(pin) = address.pin {
        output::tell(format_args!(
            "If the browser warns of the certificate, go on only if its SHA-256 fingerprint is\n{pin}"
        ));
    }
    Ok(())
}

fn expiry(token: &AccessToken) -> String {
    let now = SystemTime::now();
    let ahead = token.expires.filter(|expires| units::moment(Some(*expires)) > now);
    ahead.map_or_else(|| "expired".to_owned(), |expires| units::until(expires, now))
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let of = |(unit, length): (char, u64)| {
        text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(length).filter(|it| *it > 0)
    };
    let units = [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400)];
    units.into_iter().find_map(of).ok_or("give a number and one of s, m, h and d, such as 7d")
}
