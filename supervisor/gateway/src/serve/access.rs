//! Who is let in: a program on this machine that has the token, and no web page.

use std::sync::Arc;

use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use rand::distr::{Alphanumeric, SampleString};
use stell_proto::Problem;
use subtle::ConstantTimeEq;

use super::refusal::{Reason, Refusal};

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
/// Of letters and digits, which makes 256 bits.
const LENGTH: usize = 43;

/// It has neither `Debug` nor `Display`, so it cannot be logged by accident.
#[derive(Clone)]
pub(super) struct Token(Arc<str>);

impl Token {
    pub(super) fn fresh() -> Self {
        Self(Alphanumeric.sample_string(&mut rand::rng(), LENGTH).into())
    }

    pub(super) fn given(text: String) -> Result<Self, Problem> {
        if text.len() != LENGTH || !text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Problem::invalid("the token is not one that a gateway has given")
                .hint("leave it out, to get a fresh one"));
        }
        Ok(Self(text.into()))
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }

    pub(super) fn check(&self, request: &Parts) -> Result<(), Refusal> {
        let header = |name: &str| request.headers.get(name)?.to_str().ok();
        // A page whose own name has been pointed at loopback still sends that name. The port is
        // free, since a tunnel may change it.
        let host = header(HOST.as_str()).filter(|host| !host.contains('@'));
        let host = host.and_then(|host| host.parse::<Authority>().ok());
        if !host.is_some_and(|host| LOOPBACK.contains(&host.host())) {
            let message = "the Host of a request must be 127.0.0.1 or localhost";
            return Err(Refusal::new(Reason::Foreign, message));
        } else if request.headers.contains_key(ORIGIN) {
            let message = "the request has an Origin, and web pages are not served";
            return Err(Refusal::new(Reason::Foreign, message));
        }

        let bearer = header(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let mut query = request.uri.query().unwrap_or_default().split('&');
        let given = [
            bearer.map(|(_, token)| token),
            header("x-api-key"),
            query.find_map(|pair| pair.strip_prefix("token=")),
        ];
        let is_ours = |given: &str| bool::from(self.0.as_bytes().ct_eq(given.trim().as_bytes()));
        if given.into_iter().flatten().any(is_ours) {
            return Ok(());
        }
        let message = "the token is missing or wrong; use the one that `stell gateway` printed as \
                       the API key";
        Err(Refusal::new(Reason::Token, message))
    }
}
