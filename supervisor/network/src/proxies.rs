//! Which of the user's proxies a request goes through.

use std::fmt;

use hyper_util::client::proxy::matcher::Matcher;

use crate::{Environment, value_of};

const THIS_MACHINE: &str = "localhost, 127.0.0.0/8, ::1, 0.0.0.0, ::";

/// The proxies that an environment names. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Proxies {
    http: Option<Proxy>,
    https: Option<Proxy>,
    exceptions: String,
}

/// A variable that names a proxy.
#[derive(Clone)]
pub struct Proxy {
    pub variable: &'static str,
    /// As the user wrote it. It may hold a password.
    pub address: String,
}

impl Proxies {
    /// Reads `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`. As in curl, the lower-case
    /// names win.
    pub fn from_environment(environment: &Environment) -> Self {
        let value = |name: &str| value_of(name, environment).map(str::to_owned);
        let proxy = |lower: &'static str, upper: &'static str| {
            let mut variables = [lower, upper, "all_proxy", "ALL_PROXY"].into_iter();
            variables.find_map(|variable| Some(Proxy { variable, address: value(variable)? }))
        };
        Self {
            http: proxy("http_proxy", "HTTP_PROXY"),
            https: proxy("https_proxy", "HTTPS_PROXY"),
            exceptions: value("no_proxy").or_else(|| value("NO_PROXY")).unwrap_or_default(),
        }
    }

    /// The proxy for a URL, or `None` to connect directly.
    pub fn for_url(&self, url: &str) -> Option<&Proxy> {
        let proxy = if url.starts_with("https:") { &self.https } else { &self.http };
        proxy.as_ref().filter(|_| !is_among(&self.exceptions, url))
    }

    /// As `for_url`, for a server that the user has named. A proxy's loopback is not the user's, so
    /// one on this machine is always reached directly.
    pub fn for_own_server(&self, url: &str) -> Option<&Proxy> {
        self.for_url(url).filter(|_| !is_among(THIS_MACHINE, url))
    }
}

/// `hosts` has the form of `NO_PROXY`.
fn is_among(hosts: &str, url: &str) -> bool {
    // The matcher applies the list only on behalf of a proxy, and any will do.
    let matcher = Matcher::builder().all("http://proxy.invalid").no(hosts).build();
    // It applies `*` to names only, and would still send addresses to the proxy.
    hosts.split(',').any(|entry| entry.trim() == "*")
        || url.parse().is_ok_and(|uri| matcher.intercept(&uri).is_none())
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy").field("variable", &self.variable).finish_non_exhaustive()
    }
}
