//! The headers that let an export in. They are secrets, so no error here quotes any of them.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use stell_proto::Problem;
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::time::timeout;

use crate::{Environment, Settings};

/// Long enough for someone to unlock a password manager.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 64;
const FORM: &str = "headers in the form NAME=VALUE,NAME=VALUE";

#[derive(PartialEq, Eq)]
pub(crate) enum Headers {
    Given(HeaderMap),
    Command(String),
}

impl Headers {
    pub(crate) fn of(settings: &Settings, environment: &Environment) -> Result<Self, Problem> {
        let value = |name: &str| environment.get(name).filter(|value| !value.trim().is_empty());
        let variable = settings.key_variable().map(|name| (name, value(name)));
        match (variable, &settings.headers_command) {
            (Some((name, Some(text))), _) => parse(text)
                .map(Self::Given)
                .ok_or_else(|| Problem::invalid(format!("{name} does not hold {FORM}"))),
            (_, Some(command)) => Ok(Self::Command(command.clone())),
            (Some((name, None)), None) => {
                Err(Problem::invalid(format!("the collector needs headers, and {name} is not set"))
                    .hint(format!("export {name}, or set telemetry.headers_command")))
            }
            (None, None) => Ok(Self::Given(HeaderMap::new())),
        }
    }

    pub(crate) async fn get(&self, environment: &Environment) -> Result<HeaderMap, String> {
        let line = match self {
            Self::Given(headers) => return Ok(headers.clone()),
            Self::Command(line) => line,
        };
        let printed = timeout(COMMAND_TIMEOUT, run(line, environment)).await;
        let printed = printed
            .unwrap_or_else(|late| Err(late.into()))
            .map_err(|error| format!("telemetry.headers_command failed: {error}"))?;
        parse(&printed).ok_or_else(|| format!("telemetry.headers_command did not print {FORM}"))
    }
}

async fn run(line: &str, environment: &Environment) -> io::Result<String> {
    let mut child = Command::new("/bin/sh")
        .args(["-c", line])
        .env_clear()
        .envs(environment)
        // Not a project, whose files an agent can change.
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut printed = String::new();
    if let Some(stdout) = child.stdout.take() {
        stdout.take(MAX_BYTES).read_to_string(&mut printed).await?;
    }
    let status = child.wait().await?;
    if status.success() { Ok(printed) } else { Err(io::Error::other(status.to_string())) }
}

/// The form of `OTEL_EXPORTER_OTLP_HEADERS`, in which a line break is as good as a comma.
fn parse(text: &str) -> Option<HeaderMap> {
    let header = |pair: &str| {
        let (name, value) = pair.split_once('=')?;
        let value: Vec<u8> = percent_decode_str(value.trim()).collect();
        let mut value = HeaderValue::from_bytes(&value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::from_bytes(name.trim().as_bytes()).ok()?, value))
    };
    let pairs = text.trim_start_matches('\u{feff}').split([',', '\n']);
    let pairs: Vec<_> = pairs.filter(|pair| !pair.trim().is_empty()).collect();
    if pairs.is_empty() || pairs.len() > MAX_HEADERS {
        return None;
    }
    pairs.into_iter().map(header).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_read_as_opentelemetry_writes_them() {
        let headers = parse("\u{feff}Authorization=Basic%20YQ==, team = a%2Cb\r\nx=1\r\n").unwrap();
        let values = ["authorization", "team", "x"].map(|name| headers[name].to_str().unwrap());
        assert_eq!(values, ["Basic YQ==", "a,b", "1"]);
        for wrong in ["", "secret", "Authorization: Basic YQ==", "a=1%0D%0Ab: 2"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }

    #[tokio::test]
    async fn a_command_gets_the_clients_variables_and_is_never_quoted() {
        let environment = Environment::from([("KEY".to_owned(), "secret".to_owned())]);
        let get = async |line: &str| Headers::Command(line.to_owned()).get(&environment).await;
        assert_eq!(get("echo key=$KEY").await.unwrap()["key"], "secret");
        for wrong in ["echo $KEY", "echo key=$KEY; echo $KEY >&2; exit 3"] {
            let error = get(wrong).await.unwrap_err();
            assert!(error.contains("headers_command") && !error.contains("secret"), "{error}");
        }
    }
}
