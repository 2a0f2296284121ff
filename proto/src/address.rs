//! Where a supervisor listens beyond its machine, and what lets its holder in:
//! `stells://HOST:PORT?token=TOKEN&pin=PIN`. No error here quotes an address, since it holds a secret.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use rustls::pki_types::ServerName;
use sha2::{Digest, Sha256};
use tonic::metadata::AsciiMetadataValue;

use crate::Problem;

const SCHEME: &str = "stells://";

/// It is shown as `HOST:PORT`. Only [`Self::reveal`] gives the token away.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    /// A name, or an IP address without brackets.
    pub host: String,
    pub port: u16,
    pub token: String,
    /// With none, the system's roots must vouch for `host`.
    pub pin: Option<Pin>,
}

/// The SHA-256 of a certificate, which is the fingerprint that browsers show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin([u8; 32]);

impl Address {
    /// The whole address, as it is parsed.
    pub fn reveal(&self) -> String {
        let pin = self.pin.map(|pin| format!("&pin={pin}")).unwrap_or_default();
        format!("{SCHEME}{self}?token={}{pin}", self.token)
    }

    /// The value of the metadata `authorization`.
    pub fn authorization(&self) -> Result<AsciiMetadataValue, Problem> {
        let value = format!("Bearer {}", self.token).parse::<AsciiMetadataValue>();
        let mut value = value.map_err(|_| malformed("its token is not ASCII"))?;
        value.set_sensitive(true);
        Ok(value)
    }

    /// Reads `HOST` or `HOST:PORT`, with an IPv6 address in brackets.
    pub fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let host = match host.strip_prefix('[') {
            Some(rest) => rest.strip_suffix(']').filter(|it| it.parse::<Ipv6Addr>().is_ok()),
            None => Some(host).filter(|it| !it.contains(':') && ServerName::try_from(*it).is_ok()),
        };
        Some((host?.to_owned(), port))
    }
}

impl FromStr for Address {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let rest = text.trim_start_matches('\u{feff}').trim().strip_prefix(SCHEME);
        let rest = rest.ok_or_else(|| malformed("it does not start with stells://"))?;
        let (authority, query) = rest.split_once('?').unwrap_or((rest, ""));
        let Some((host, Some(port @ 1..))) = Self::host_and_port(authority.trim_end_matches('/'))
        else {
            return Err(malformed("it lacks a host or a port"));
        };
        let (mut token, mut pin) = ("", None);
        for parameter in query.split('&').filter(|it| !it.is_empty()) {
            match parameter.split_once('=') {
                Some(("token", value)) => token = value,
                Some(("pin", value)) => pin = Some(value.parse()?),
                // A misspelt pin must not pass for none.
                _ => return Err(malformed("it has a parameter other than `token` and `pin`")),
            }
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if token.is_empty() || !token.bytes().all(is_plain) {
            return Err(malformed("it lacks a token of letters, digits, `-` and `_`"));
        }
        Ok(Self { host, port, token: token.to_owned(), pin })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({self})")
    }
}

impl Pin {
    /// Of a certificate in DER form.
    pub fn of(certificate: &[u8]) -> Self {
        Self(Sha256::digest(certificate).into())
    }
}

impl FromStr for Pin {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let mut digest = [0; 32];
        hex::decode_to_slice(text, &mut digest)
            .map_err(|_| malformed("its pin is not 64 hexadecimal digits"))?;
        Ok(Self(digest))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

fn malformed(why: &str) -> Problem {
    Problem::invalid(format!("that is no address of a supervisor: {why}")).hint(
        "give all of `stells://HOST:PORT?token=…&pin=…`, in quotes, since a shell cuts it at the `&`",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_reads_back_and_is_shown_without_its_token() {
        for (host, shown) in [("big.example", "big.example:7"), ("::1", "[::1]:7")] {
            for pin in [Some(Pin::of(b"certificate")), None] {
                let address = Address { host: host.into(), port: 7, token: "hush-_1".into(), pin };
                assert_eq!(
                    format!("\u{feff}{}\r\n", address.reveal()).parse(),
                    Ok(address.clone())
                );
                assert_eq!(format!("{address} {address:?}"), format!("{shown} Address({shown})"));
            }
        }
    }

    #[test]
    fn a_wrong_address_is_explained_and_not_quoted() {
        for (text, why) in [
            ("https://a:1?token=hush", "does not start with"),
            ("stells://a?token=hush", "a host or a port"),
            ("stells://a:0?token=hush", "a host or a port"),
            ("stells://::1:7?token=hush", "a host or a port"),
            ("stells://a b:1?token=hush", "a host or a port"),
            ("stells://a:1", "lacks a token"),
            ("stells://a:1?token=hush%0A", "lacks a token"),
            ("stells://a:1?token=hush&pin=00", "64 hexadecimal digits"),
            ("stells://a:1?token=hush&pinn=00", "a parameter other than"),
        ] {
            let message = text.parse::<Address>().unwrap_err().message;
            assert!(message.contains(why) && !message.contains("hush"), "{text}: {message}");
        }
    }
}
