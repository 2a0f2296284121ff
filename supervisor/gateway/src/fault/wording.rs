//! A fault in words for the user, with what to do about it.

use super::{Cause, Fault};
use crate::error::setting;
use crate::route::Server;
use crate::{Error, ErrorKind, Route};

const MAX_WORDS: usize = 600;

impl Fault {
    pub(crate) fn explain(&self, route: &Route, server: &Server) -> Error {
        let name = route.provider();
        let setting = |field| setting(name, field);
        let words = self.summary();
        let error =
            |kind, what: &str| Error::new(kind, format!("provider {name:?} {what}: {words}"));
        let unreachable = || {
            let origin = server.base_url.origin().ascii_serialization();
            let via =
                server.network.proxy_variable().map(|name| format!(" through the proxy in {name}"));
            let via = via.unwrap_or_default();
            let message = format!("cannot reach provider {name:?} at {origin}{via}: {words}");
            Error::new(ErrorKind::Connection, message)
        };
        match self.cause {
            Cause::Unreachable => unreachable().with_hint(match server.network.proxy_variable() {
                Some(variable) => format!("check {variable}, or add the host to NO_PROXY"),
                None => format!("start the server, or set {}", setting("base_url")),
            }),
            Cause::Untrusted => {
                unreachable().with_hint(format!("for a private CA, set {}", setting("ca_file")))
            }
            Cause::Silent(limit) => error(ErrorKind::Provider, "is silent")
                .with_hint(format!("if the model is only slow, raise {}", setting(limit))),
            Cause::Passing | Cause::Endless => error(ErrorKind::Provider, "failed"),
            Cause::RateLimited => error(ErrorKind::Provider, "is limiting requests").with_hint(
                format!("try again later, or set {}", setting("max_concurrent_requests")),
            ),
            Cause::Quota => error(ErrorKind::Provider, "has no quota left")
                .with_hint("add credit or raise the account's limit, or use another model"),
            Cause::Key => error(ErrorKind::Key, "denied access").with_hint(route.key.remedy(name)),
            Cause::Overflow => error(ErrorKind::Overflow, "found the request too long")
                .with_hint(format!("set {} to the model's window", setting("context_window"))),
            Cause::NotFound => error(ErrorKind::Provider, "has no such model or address")
                .with_hint(format!(
                    "check the name {:?}, and {}",
                    route.name(),
                    setting("base_url")
                )),
            Cause::Unwanted(_) | Cause::Lasting => {
                error(ErrorKind::Provider, "refused the request")
            }
        }
    }

    /// One line of bounded length, with nothing in it that a terminal would obey.
    fn summary(&self) -> String {
        let words = self.words.split(|c: char| c.is_whitespace() || c.is_control());
        let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if line.len() > MAX_WORDS {
            line.replace_range(line.floor_char_boundary(MAX_WORDS).., "…");
        }
        match self.status {
            Some(status) if line.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("{line} (HTTP {status})"),
            None => line,
        }
    }
}
