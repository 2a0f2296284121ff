//! The pattern in `host(…)`.

use std::net::IpAddr;

use super::Wildcard;

#[derive(Clone, Debug)]
pub(super) struct HostPattern {
    hosts: Wildcard,
    port: Option<u16>,
}

impl HostPattern {
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.strip_prefix("domain:").unwrap_or(text);
        if text.contains('/') {
            return Err("a host has no scheme or path");
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().map_err(|_| "its port is not a number up to 65535")?))
            }
            _ => (text, None),
        };
        let host = normalise(host);
        let name = host.strip_prefix("*.").unwrap_or(&host);
        let is_name = !name.is_empty()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !is_name && host != "*" && host.parse::<IpAddr>().is_err() {
            return Err("it holds no address, and no name with or without `*.` before it");
        }
        Ok(Self { hosts: Wildcard::of_text(&host), port })
    }

    pub(super) fn matches(&self, host: &str, port: u16) -> bool {
        self.port.is_none_or(|own| own == port) && self.hosts.matches(&normalise(host))
    }
}

pub(super) fn normalise(host: &str) -> String {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().to_string(),
        Err(_) => host.to_ascii_lowercase(),
    }
}
