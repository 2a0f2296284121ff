//! The URLs that a browser may be sent to.

use std::path::PathBuf;

use url::Url;

use crate::{Error, shorten};

/// Chromium's own limit is 2 MiB.
const MAX_BYTES: usize = 1 << 20;

/// Never one of the browser's own pages, nor a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(Url);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    /// An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
}

impl Address {
    /// Also takes what people type, such as `localhost:3000`, `example.com` or `/srv/index.html`.
    pub fn parse(given: &str) -> Result<Self, Error> {
        let given = given.trim();
        let is_whole =
            given.contains("://") || given.starts_with("data:") || given == "about:blank";
        let is_local = ["localhost", "127.", "[::1]"].iter().any(|host| given.starts_with(host));
        let url = match given {
            _ if given.len() > MAX_BYTES => None,
            _ if given.starts_with('/') => Url::from_file_path(given).ok(),
            _ if is_whole => Url::parse(given).ok(),
            _ if is_local => Url::parse(&format!("http://{given}")).ok(),
            _ if is_relative_path(given) => None,
            _ => Url::parse(&format!("https://{given}")).ok(),
        };
        let is_allowed = |it: &Self| match it.0.scheme() {
            "http" | "https" | "data" => true,
            "file" => it.file().is_some(),
            _ => it.as_str() == "about:blank",
        };
        url.map(Self).filter(is_allowed).ok_or_else(|| {
            Error::Refused(format!(
                "{:?} cannot be opened; give an http, https or data URL, or a file's absolute path",
                shorten(given, 120)
            ))
        })
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// Whether it holds its page, scripts and all.
    pub fn is_data(&self) -> bool {
        self.0.scheme() == "data"
    }

    pub fn file(&self) -> Option<PathBuf> {
        (self.0.scheme() == "file").then(|| self.0.to_file_path().ok()).flatten()
    }

    pub fn endpoint(&self) -> Option<Endpoint> {
        Endpoint::of(&self.0)
    }
}

/// Such as `index.html` or `dist/index.html`, which would pass for hosts.
fn is_relative_path(given: &str) -> bool {
    let first = given.split('/').next().unwrap_or_default();
    first.starts_with(['.', '~'])
        || !first.contains(['.', ':'])
        || [".html", ".htm", ".svg"].iter().any(|ending| first.ends_with(ending))
}

impl Endpoint {
    pub(crate) fn of(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        Some(Self { host, port: url.port_or_known_default()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_type_is_understood() {
        for (given, meant) in [
            ("localhost:3000/a", "http://localhost:3000/a"),
            (" example.com ", "https://example.com/"),
            ("/my site/index.html", "file:///my%20site/index.html"),
            ("FILE:///a/../b", "file:///b"),
        ] {
            assert_eq!(Address::parse(given).unwrap().as_str(), meant);
        }
        assert_eq!(Address::parse("file:///a%20b").unwrap().file(), Some("/a b".into()));
    }

    #[test]
    fn the_browsers_own_pages_and_scripts_are_refused() {
        for given in [
            "chrome://settings",
            "view-source:file:///a",
            "javascript:alert(1)",
            "file://host/a",
            "./index.html",
            "index.html",
            "dist/index.html",
            "",
        ] {
            assert!(Address::parse(given).is_err(), "{given}");
        }
    }
}
