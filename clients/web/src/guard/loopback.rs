//! The secrets of `stell web`. They are new at each start, and none is a supervisor's token.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use stell_proto::Problem;
use subtle::ConstantTimeEq;
use tonic::Code;

use super::{Admission, Credentials, Keeper};
use crate::Adapter;

struct Secret(String);

impl Secret {
    fn new() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    fn is(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret")
    }
}

#[derive(Debug)]
pub(crate) struct Loopback {
    port: u16,
    token: Secret,
    single_use: Secret,
    is_used: AtomicBool,
    cookie: Secret,
    adapter: Arc<Adapter>,
}

impl Loopback {
    pub(crate) fn new(port: u16, adapter: Adapter) -> Self {
        let [token, single_use, cookie] = [(); 3].map(|()| Secret::new());
        let (is_used, adapter) = (AtomicBool::new(false), adapter.into());
        Self { port, token, single_use, is_used, cookie, adapter }
    }

    pub(crate) fn address(&self) -> String {
        self.address_with(&self.token)
    }

    pub(crate) fn single_use_address(&self) -> String {
        self.address_with(&self.single_use)
    }

    fn address_with(&self, secret: &Secret) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, secret.0)
    }

    fn accepts(&self, token: &str) -> bool {
        self.token.is(token)
            || (self.single_use.is(token) && !self.is_used.swap(true, Ordering::SeqCst))
    }
}

impl Keeper for Loopback {
    fn scheme(&self) -> &'static str {
        "http"
    }

    fn check_host(&self, host: &str) -> Result<(), &'static str> {
        let is_loopback = ["127.0.0.1", "localhost", "[::1]"].contains(&host);
        is_loopback.then_some(()).ok_or("the Host of a request must be 127.0.0.1 or localhost")
    }

    fn admit(&self, given: &Credentials<'_>) -> Result<Admission, Problem> {
        let is_known = given.cookies.iter().any(|(_, value)| self.cookie.is(value))
            || given.bearer.is_some_and(|token| self.token.is(token));
        match &given.in_address {
            // Cookies ignore ports, so the name keeps two servers from replacing each other's.
            Some(token) if self.accepts(token) || is_known => Ok(Admission::Cookie(format!(
                "stell-{}={}; HttpOnly; SameSite=Strict; Path=/",
                self.port, self.cookie.0
            ))),
            _ if is_known => Ok(Admission::Through(self.adapter.clone())),
            _ => Err(Problem::new(Code::Unauthenticated, "this request has no valid token")
                .hint("open the address that `stell web` printed")),
        }
    }
}
