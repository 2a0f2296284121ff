//! What a server may do on trial. Nobody has read its code yet, so its manifest gains it nothing:
//! its command and its hosts are judged as the agent's own would be, and the rest is withheld.

use stell_package::{Grants, Manifest, Sandbox};
use stell_permissions::{Effect, Source};
use stell_proto::Problem;

use crate::hooks;
use crate::shift::Shift;
use crate::words::some_of;

const HTTPS_PORT: u16 = 443;
/// Each may be a question for the user.
const MAX_HOSTS: usize = 10;

/// Why the manifest's command may not run, if it may not.
pub(super) async fn objection(
    shift: &Shift,
    manifest: &Manifest,
) -> Result<Option<String>, Problem> {
    let words = manifest.command.iter().chain(&manifest.args).map(|word| quoted(word));
    let line = Vec::from_iter(words).join(" ");
    match hooks::before_check(shift, &line).await? {
        Some(reason) => Ok(Some(reason)),
        None => Ok(shift.permit(&line, Source::Model).await?.err()),
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@+,".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Grants those of the `wanted` hosts that the settings list, or that the agent may connect to.
pub(super) async fn hosts(shift: &Shift, wanted: &[String]) -> Result<Grants, Problem> {
    let (listed, mut grants) =
        (&shift.agent.run.setup.settings.sandbox.allow_hosts, Grants::default());
    for pattern in wanted.iter().take(MAX_HOSTS) {
        if listed.contains(pattern) {
            grants.hosts.push(pattern.clone());
        } else if let Some((host, port)) = by_name(pattern) {
            let effect = Effect::Connect { host: host.to_owned(), port };
            if shift.agent.judge_connection(effect).await?.is_ok() {
                grants.hosts.push(format!("{host}:{port}"));
            }
        }
    }
    Ok(grants)
}

/// `None` for a wildcard, and for an address or `localhost`: a grant of those would pass the
/// proxy's check of addresses, as no approval does.
fn by_name(pattern: &str) -> Option<(&str, u16)> {
    let (host, port) = match pattern.split_once(':') {
        Some((host, port)) => (host, port.parse().ok()?),
        None => (pattern, HTTPS_PORT),
    };
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    let is_name = host.rsplit_once('.')?.1.starts_with(|c: char| c.is_ascii_alphabetic());
    (is_plain && is_name).then_some((host, port))
}

/// Says what the manifest asks for and the trial has not `given`, if there is any.
pub(super) fn withheld(manifest: &Manifest, given: &Grants) -> Option<String> {
    let Grants { sandbox, hosts, read, write, ports } = &manifest.grants;
    let is_given = |host: &String| {
        given.hosts.contains(host) || given.hosts.contains(&format!("{host}:{HTTPS_PORT}"))
    };
    let all = (*sandbox != Sandbox::ReadOnly).then(|| "a wider sandbox".to_owned()).into_iter();
    let all = all
        .chain(hosts.iter().filter(|host| !is_given(host)).map(|it| format!("the host {it}")))
        .chain(read.iter().chain(write).map(|it| format!("the path {it}")))
        .chain(ports.iter().map(|it| format!("the port {it}")))
        .chain((!manifest.variables.is_empty()).then(|| "the user's secrets".to_owned()));
    Some(some_of(all, 20)).filter(|it| !it.is_empty()).map(|it| format!("It ran without {it}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_host_with_a_name_can_be_approved() {
        assert_eq!(by_name("api.example.com"), Some(("api.example.com", 443)));
        assert_eq!(by_name("example.com:8080"), Some(("example.com", 8080)));
        for pattern in ["*.example.com", "localhost:80", "localhost.", "192.0.2.7", "[::1]:80"] {
            assert_eq!(by_name(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn the_permission_engine_sees_each_argument_as_one_word() {
        let words = ["--script", "", "a; b", "it's"].map(quoted);
        assert_eq!(words, ["--script", "''", "'a; b'", r"'it'\''s'"]);
    }
}
