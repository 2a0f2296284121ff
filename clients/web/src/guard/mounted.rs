//! The page on a supervisor's TLS port. Each call goes to that port with the browser's own token,
//! so the token's scope and its end bind the page as they do any client.

use std::net::IpAddr;
use std::sync::Arc;

use stell_connection::Connector;
use stell_proto::v1::Caller;
use stell_proto::{Address, Mount, Problem};
use tonic::Code;

use super::{Admission, Credentials, Keeper};
use crate::Adapter;

/// A phone would otherwise forget the cookie with its browser.
const COOKIE_SECONDS: u32 = 90 * 86_400;

impl Keeper for Mount {
    fn scheme(&self) -> &'static str {
        "https"
    }

    /// Only a name can be pointed here by someone else.
    fn check_host(&self, host: &str) -> Result<(), &'static str> {
        let is_ip = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_own = is_ip || host == "localhost" || host.eq_ignore_ascii_case(&self.host);
        is_own.then_some(()).ok_or("the Host of a request must be an IP address or serve.advertise")
    }

    fn admit(&self, given: &Credentials<'_>) -> Result<Admission, Problem> {
        // With this prefix, no page that is served in plain text can set it.
        let name = format!("__Host-stell-{}", self.address.port);
        let cookie =
            given.cookies.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
        let token = given.in_address.as_deref().or(given.bearer).or(cookie).unwrap_or_default();
        (self.check)(token).map_err(|problem| match problem.code {
            Code::Unauthenticated => problem.hint("open the address of `stell token create --qr`"),
            _ => problem,
        })?;
        if given.in_address.is_some() {
            // Not Strict: a link from a camera's app may count as one from another site.
            return Ok(Admission::Cookie(format!(
                "{name}={token}; Secure; HttpOnly; SameSite=Lax; Path=/; Max-Age={COOKIE_SECONDS}"
            )));
        }
        let address = Address { token: token.to_owned(), ..self.address.clone() };
        let connector = Connector::dialling(self.home.clone(), address, |_| {})?;
        Ok(Admission::Through(Arc::new(Adapter { connector, caller: Caller::default() })))
    }
}
