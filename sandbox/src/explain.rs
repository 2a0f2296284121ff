//! Reads a failed command's output for signs of the sandbox, and names the grant that would help.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use crate::layout::{Access, Layout, real};
use crate::{Level, Policy, Tier, absolute};

/// Errors come last, and a build's output can be long.
const LINES_READ: usize = 200;
const ESCALATE: &str = "run_shell's `escalate` argument.";
const SIGNALS: &str =
    "The sandbox lets a command signal only the processes that it started itself.";

const READ_ONLY: &[&str] = &["read-only file system", "erofs"];
const DENIED: &[&str] = &["permission denied", "operation not permitted", "eacces", "eperm"];
const MISSING: &[&str] = &["no such file", "enoent"];
const SOCKET: &[&str] = &["connect", "listen", "bind", "socket"];
const LOOPBACK: &[&str] = &["127.0.0.1", "localhost", "0.0.0.0", "::1"];
const OFFLINE: &[&str] = &[
    "could not resolve host",
    "couldn't resolve host",
    "eai_again",
    "enetunreach",
    "name or service not known",
    "network is unreachable",
    "temporary failure in name resolution",
    "unknownhostexception",
];

/// Something that the sandbox has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// One sentence.
    pub what: String,
    /// The setting that would allow just that, such as `allow_ports = [80]`, if there is one.
    pub grant: Option<String>,
}

impl Denial {
    fn of(what: impl Into<String>) -> Self {
        Self { what: what.into(), grant: None }
    }

    fn lifted_by(self, setting: &str, value: impl Debug) -> Self {
        Self { grant: Some(format!("{setting} = [{value:?}]")), ..self }
    }
}

impl Policy {
    /// If `output` shows that the sandbox stopped a command, says what and how to allow just that.
    pub fn explain(&self, tier: Tier, output: &str) -> Option<String> {
        let Denial { what, grant } = self.denial(tier, output)?;
        Some(match grant {
            Some(grant) => format!(
                "{what}\nThe user can set `sandbox.{grant}`, or run the command with {ESCALATE}"
            ),
            None if what == SIGNALS => what,
            None => format!("{what}\nTo get past that, use {ESCALATE}"),
        })
    }

    /// What `output` shows that the sandbox has stopped.
    pub fn denial(&self, tier: Tier, output: &str) -> Option<Denial> {
        if tier == Tier::None || self.level == Level::Unrestricted {
            return None;
        }
        let layout = Layout::of(self);
        let lines = output.lines().rev().take(LINES_READ);
        let lines: Vec<_> = lines.map(|text| Line { text, lower: text.to_lowercase() }).collect();
        let about_files = lines.iter().find_map(|line| self.file_denial(tier, &layout, line));
        about_files.or_else(|| lines.iter().find_map(|line| self.other_denial(tier, line)))
    }

    fn file_denial(&self, tier: Tier, layout: &Layout, line: &Line) -> Option<Denial> {
        let (read_only, denied) = (line.says(READ_ONLY), line.says(DENIED));
        if !(read_only || denied || line.says(MISSING)) {
            return None;
        }
        // The full tier refuses writes with EROFS, so there EACCES comes from the file's own mode.
        let write_refused = read_only || (denied && tier != Tier::Full);
        line.paths().into_iter().find_map(|written| {
            let path = real(&absolute(written, &layout.workspace, &self.home));
            let region = layout.region(&path)?;
            if tier == Tier::Landlock && layout.landlock_writes(&path) {
                return None;
            }
            let short = self.abbreviate(&path);
            match region.access {
                Access::Hidden => Some(
                    Denial::of(format!("The sandbox hides {short}."))
                        .lifted_by("allow_read", short),
                ),
                Access::Read if !write_refused => None,
                Access::Read if region.around == Access::Write => Some(Denial::of(format!(
                    "The sandbox protects {}.",
                    self.abbreviate(&region.path)
                ))),
                Access::Read => Some(self.refused_write(&path)),
                Access::Write => None,
            }
        })
    }

    fn refused_write(&self, path: &Path) -> Denial {
        let what = format!("The sandbox does not allow writing {}", self.abbreviate(path));
        let is_meant = |grant: &PathBuf| path.starts_with(grant) || grant.starts_with(path);
        let mut grants = self.writable.iter().map(|grant| real(grant));
        if let Some(missing) = grants.find(|grant| is_meant(grant) && !grant.exists()) {
            let grant = self.abbreviate(&missing);
            return Denial::of(format!(
                "{what}: its grant counts once the user has created {grant}."
            ));
        }
        let grant = self.narrow_grant(path);
        let end = if grant.exists() { "." } else { ", and can grant only a path that exists." };
        Denial::of(what + end).lifted_by("allow_write", self.abbreviate(grant))
    }

    fn other_denial(&self, tier: Tier, line: &Line) -> Option<Denial> {
        let denied = line.says(DENIED);
        if denied && line.says(&["kill"]) {
            return Some(Denial::of(SIGNALS));
        }
        if denied && line.says(&[".sock", "unix"]) {
            return Some(Denial::of("The sandbox does not allow this Unix socket."));
        }
        if self.level.has_network() {
            return None;
        }
        if line.says(OFFLINE) {
            let host = line.host().unwrap_or("HOST");
            return Some(Denial::of("The sandbox has no network.").lifted_by("allow_hosts", host));
        }
        let refused = denied || line.says(&["refused", "failed to connect"]);
        let port = line.loopback_port().filter(|_| refused && line.says(SOCKET))?;
        (!self.ports.contains(&port) && (tier == Tier::Full || !line.says(&["refused"]))).then(
            || {
                Denial::of(format!("The sandbox does not reach this machine's port {port}."))
                    .lifted_by("allow_ports", port)
            },
        )
    }

    /// A grant counts only if its path exists, but a whole home folder is never the answer.
    fn narrow_grant<'a>(&self, path: &'a Path) -> &'a Path {
        let existing = path.ancestors().find(|ancestor| ancestor.exists());
        existing.filter(|folder| !self.home.starts_with(folder)).unwrap_or(path)
    }

    fn abbreviate(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map(|rest| PathBuf::from("~").join(rest));
        short.as_deref().unwrap_or(path).display().to_string()
    }
}

struct Line<'a> {
    text: &'a str,
    lower: String,
}

impl Line<'_> {
    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lower.contains(phrase))
    }

    /// What may be paths, likeliest first: quoted text, then words with a slash.
    fn paths(&self) -> Vec<&str> {
        let quoted = self.text.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2);
        // A line starts with the name of the program that complains, which is not the culprit.
        let message = self.text.split_once(": ").map_or(self.text, |(_, message)| message);
        let words = message.split_whitespace().filter(|word| word.contains('/'));
        let words = words.map(|word| word.trim_matches([':', ',', '(', ')']));
        let is_path = |text: &&str| !text.is_empty() && !text.contains(['\'', '"', '`', '‘', '’']);
        quoted.chain(words).filter(is_path).collect()
    }

    fn host(&self) -> Option<&str> {
        let mut words = self.text.split(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)));
        words.rfind(|word| {
            word.rsplit_once('.').is_some_and(|(name, top)| {
                !name.is_empty() && top.len() > 1 && top.chars().all(|c| c.is_ascii_lowercase())
            })
        })
    }

    fn loopback_port(&self) -> Option<u16> {
        let (_, after) = LOOPBACK.iter().find_map(|host| self.lower.split_once(host))?;
        let after = after.split_once("port").map_or(after, |(_, number)| number);
        after.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::tests::scene;

    fn explain(tier: Tier, output: &str) -> Option<String> {
        let (_scratch, policy) = scene();
        policy.explain(tier, &output.replace("HOME", policy.home.to_str().unwrap()))
    }

    #[test]
    fn a_denial_names_the_narrow_grant() {
        for (tier, output, advice) in [
            (
                Tier::Full,
                "touch: cannot touch 'HOME/cache/a b': Read-only file system",
                r#"allow_write = ["~/cache"]"#,
            ),
            (
                Tier::Landlock,
                "/bin/sh: line 1: HOME/new: Permission denied",
                r#"allow_write = ["~/new"]"#,
            ),
            (
                Tier::Full,
                "cat: HOME/.ssh/id: No such file or directory",
                r#"allow_read = ["~/.ssh/id"]"#,
            ),
            (
                Tier::Full,
                "sh: 1: cannot create .git/config: Read-only file system",
                "protects ~/project/.git",
            ),
            (
                Tier::Full,
                "curl: (6) Could not resolve host: example.com",
                r#"allow_hosts = ["example.com"]"#,
            ),
            (
                Tier::Landlock,
                "Error: listen EACCES: permission denied 127.0.0.1:3000",
                "allow_ports = [3000]",
            ),
        ] {
            let explanation = explain(tier, output).unwrap_or_default();
            assert!(explanation.contains(advice), "{output}: {explanation}");
        }
    }

    #[test]
    fn an_ordinary_failure_is_not_blamed_on_the_sandbox() {
        for (tier, output) in [
            (Tier::Landlock, "/bin/sh: line 1: ./script.sh: Permission denied"),
            (Tier::Full, "cat: /etc/sudoers: Permission denied"),
            (Tier::Full, "cat: HOME/absent: No such file or directory"),
            (Tier::None, "touch: cannot touch '/x': Read-only file system"),
        ] {
            assert_eq!(explain(tier, output), None, "{output}");
        }
    }
}
