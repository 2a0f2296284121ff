//! The tokens that let remote clients in. Only their hashes are kept.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use stell_proto::v1::{AccessToken, TokenScope};
use stell_proto::{Home, Problem, name_of};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tonic::Code;

use super::versioned;
use crate::lock;

/// The name of the token in the address that `stell serve --listen` prints.
const SERVE: &str = "serve";
const DAY_S: u64 = 86_400;
const USUAL_LIFETIME_S: u64 = 90 * DAY_S;
const MAX_LIFETIME_S: u64 = 3_660 * DAY_S;
/// One place is kept for [`SERVE`].
const MAX_TOKENS: usize = 256;
const MAX_NAME_BYTES: usize = 64;
/// Open at once, for each token.
pub(crate) const MAX_CALLS: usize = 128;

#[derive(Debug)]
pub(crate) struct Tokens {
    file: PathBuf,
    /// That of the token for the Unix socket.
    owners_file: PathBuf,
    /// Read when it is first needed. Nothing else writes the file.
    kept: Mutex<Option<Vec<Token>>>,
    changes: watch::Sender<()>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Token {
    pub(crate) name: String,
    pub(crate) scope: TokenScope,
    pub(crate) sha256: String,
    created_ms: u64,
    expires_ms: u64,
    /// For [`SERVE`]: its secret follows from this and the owner's token, and so can be printed again.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    salt: String,
    #[serde(skip, default = "room_for_calls")]
    pub(crate) calls: Arc<Semaphore>,
}

#[derive(Default, Serialize, Deserialize)]
struct File {
    tokens: Vec<Token>,
}

impl Tokens {
    pub(super) fn new(home: &Home) -> Self {
        Self {
            file: home.path().join("tokens.json"),
            owners_file: home.token_file(),
            kept: Mutex::default(),
            changes: watch::Sender::new(()),
        }
    }

    /// Gives the token and its secret. An expired token makes way, by its name or for room.
    pub(crate) fn create(
        &self,
        name: &str,
        scope: TokenScope,
        lifetime_s: u64,
    ) -> Result<(AccessToken, String), Problem> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        if name.len() > MAX_NAME_BYTES || !name.bytes().all(is_plain) {
            let rule = format!(
                "a token's name is up to {MAX_NAME_BYTES} letters, digits, `.`, `-` and `_`"
            );
            return Err(Problem::invalid(rule));
        } else if name == SERVE {
            return Err(Problem::invalid(
                "that name is kept for the token of `stell serve --listen`",
            ));
        } else if scope == TokenScope::Unspecified {
            return Err(Problem::invalid("the request has no `scope`"));
        } else if lifetime_s > MAX_LIFETIME_S {
            return Err(Problem::invalid("a token lasts for at most ten years"));
        }
        let made_up = || format!("{}-{}", name_of(scope), &random()[..6]);
        let name = if name.is_empty() { made_up() } else { name.to_owned() };
        let (secret, lifetime_s) =
            (secret_from(&random()), if lifetime_s == 0 { USUAL_LIFETIME_S } else { lifetime_s });
        let token = Token::new(name, scope, &secret, lifetime_s);
        let described = token.describe();
        self.change(|tokens| {
            let is_full = tokens.len() + 1 >= MAX_TOKENS;
            tokens.retain(|old| old.time_left().is_some() || !(is_full || old.name == token.name));
            if tokens.iter().any(|old| old.name == token.name) {
                let refusal = format!("there is a token {:?} already", token.name);
                return Err(Problem::new(Code::AlreadyExists, refusal)
                    .hint("give another name, or first run `stell token revoke`"));
            } else if tokens.iter().filter(|old| old.name != SERVE).count() + 1 >= MAX_TOKENS {
                return Err(Problem::limit(format!("there can be at most {MAX_TOKENS} tokens"))
                    .hint("`stell token revoke` removes one"));
            }
            tokens.push(token);
            Ok((described, secret))
        })
    }

    /// The secret for `stell serve --listen` to print. It is the same each time, so that a restart
    /// shuts nobody out, unless it has expired or been revoked. Its lifetime starts afresh.
    pub(super) fn for_serve(&self) -> Result<String, Problem> {
        let owners = fs::read_to_string(&self.owners_file).map_err(|error| {
            Problem::failed(format!("cannot read {}: {error}", self.owners_file.display()))
        })?;
        let derive = |salt: &str| secret_from(&format!("{salt}{}", owners.trim()));
        self.change(|tokens| {
            let holds =
                |old: &Token| old.time_left().is_some() && old.sha256 == hash(&derive(&old.salt));
            tokens.retain(|old| old.name != SERVE || holds(old));
            if let Some(old) = tokens.iter_mut().find(|old| old.name == SERVE) {
                old.expires_ms = now_ms() + USUAL_LIFETIME_S * 1000;
                return Ok(derive(&old.salt));
            }
            let salt = random();
            let secret = derive(&salt);
            let token = Token::new(SERVE.to_owned(), TokenScope::Full, &secret, USUAL_LIFETIME_S);
            tokens.push(Token { salt, ..token });
            Ok(secret)
        })
    }

    pub(crate) fn list(&self) -> Result<Vec<AccessToken>, Problem> {
        self.with(|tokens| Ok(tokens.iter().map(Token::describe).collect()))
    }

    pub(crate) fn revoke(&self, name: &str) -> Result<(), Problem> {
        self.change(|tokens| {
            let place = tokens.iter().position(|token| token.name == name);
            // It is not quoted, because it may be a secret that was given in place of the name.
            let unknown = Problem::not_found("there is no token of that name");
            tokens.remove(place.ok_or_else(|| unknown.hint("`stell token list` lists them"))?);
            Ok(())
        })
    }

    /// The token with this secret, if it is in force.
    pub(crate) fn find(&self, secret: &str) -> Result<Token, Problem> {
        let token =
            self.by_hash(&hash(secret))?.ok_or_else(|| refusal("the token is missing or wrong"))?;
        token.time_left().ok_or_else(|| token.expired())?;
        Ok(token)
    }

    /// Returns once a token is no longer in force, and says why.
    pub(crate) async fn lapse(&self, token: &Token) -> Problem {
        let mut changes = self.changes.subscribe();
        loop {
            let Ok(Some(kept)) = self.by_hash(&token.sha256) else {
                return refusal(&format!("the token {:?} has been revoked", token.name));
            };
            let Some(left) = kept.time_left() else { return kept.expired() };
            // The timer stands still while the machine sleeps, and the clock may be set.
            let _ = timeout(left.min(Duration::from_secs(3_600)), changes.changed()).await;
        }
    }

    /// Its error is for strangers to read.
    fn by_hash(&self, sha256: &str) -> Result<Option<Token>, Problem> {
        let found = self.with(|tokens| Ok(tokens.iter().find(|it| it.sha256 == sha256).cloned()));
        found.map_err(|_| {
            Problem::failed("the supervisor cannot read its tokens")
                .hint("`stell token list` on its machine says why")
        })
    }

    fn change<T>(
        &self,
        edit: impl FnOnce(&mut Vec<Token>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        self.with(|kept| {
            let mut file = File { tokens: kept.clone() };
            let outcome = edit(&mut file.tokens)?;
            versioned::write(&self.file, &file)?;
            *kept = file.tokens;
            self.changes.send_replace(());
            Ok(outcome)
        })
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut Vec<Token>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let mut kept = lock(&self.kept);
        if kept.is_none() {
            *kept = Some(versioned::read::<File>(&self.file)?.unwrap_or_default().tokens);
        }
        work(kept.get_or_insert_default())
    }
}

impl Token {
    fn new(name: String, scope: TokenScope, secret: &str, lifetime_s: u64) -> Self {
        let (created_ms, sha256, salt) = (now_ms(), hash(secret), String::new());
        let expires_ms = created_ms + lifetime_s * 1000;
        Self { name, scope, sha256, created_ms, expires_ms, salt, calls: room_for_calls() }
    }

    /// `None` once it has expired.
    fn time_left(&self) -> Option<Duration> {
        self.expires_ms.checked_sub(now_ms()).filter(|left| *left > 0).map(Duration::from_millis)
    }

    fn expired(&self) -> Problem {
        refusal(&format!("the token {:?} has expired", self.name))
    }

    fn describe(&self) -> AccessToken {
        let time = |millis| Some((UNIX_EPOCH + Duration::from_millis(millis)).into());
        AccessToken {
            name: self.name.clone(),
            scope: self.scope.into(),
            created: time(self.created_ms),
            expires: time(self.expires_ms),
        }
    }
}

fn refusal(message: &str) -> Problem {
    Problem::new(Code::Unauthenticated, message)
        .hint("`stell token create` on the supervisor's machine makes a new one")
}

fn room_for_calls() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(MAX_CALLS))
}

/// The prefix lets a scanner for leaked secrets know one.
fn secret_from(seed: &str) -> String {
    format!("stell_{}", hash(seed))
}

/// A secret has 256 random bits, so its hash needs neither salt nor slowness.
fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

fn random() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

fn now_ms() -> u64 {
    stell_proto::millis(stell_proto::now())
}

#[cfg(test)]
mod tests;
