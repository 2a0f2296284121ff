//! Writes the narrow rules that a question offers.

use std::path::Path;

use super::path::SPECIAL;
use super::{CommandPattern, Rule, host};
use crate::Scope;
use crate::programs::{listed, variables};
use crate::shell::{Invocation, Word};

/// A rule that the user is to read before granting it must fit on a line or two.
const MAX_RULE_BYTES: usize = 300;

/// Programs, and their subcommands that stay the same job whatever the arguments.
const ROUTINE: [(&str, &str); 4] = [
    ("cargo", "bench build check clippy doc fmt test"),
    ("git", "add commit"),
    ("go", "build fmt test vet"),
    ("bun npm pnpm yarn", "test"),
];

impl Rule {
    pub(crate) fn for_tool(tool: &str, definition: &str) -> Option<Self> {
        (!tool.contains(['*', '('])).then(|| offer(format!("{tool}({definition})")))?
    }

    pub(crate) fn for_host(host: &str, port: u16) -> Option<Self> {
        match host::normalise(host) {
            host if host.contains('*') => None,
            host if host.contains(':') => offer(format!("host([{host}]:{port})")),
            host => offer(format!("host({host}:{port})")),
        }
    }

    /// Within the workspace the path is relative, so that the rule holds in every worktree.
    pub(crate) fn for_writing(path: &Path, scope: &Scope<'_>) -> Option<Self> {
        let (anchor, rest) = [("./", scope.workspace), ("~/", scope.home), ("/", Path::new("/"))]
            .into_iter()
            .find_map(|(anchor, base)| Some((anchor, path.strip_prefix(base).ok()?)))?;
        let mut pattern = anchor.to_owned();
        for character in rest.to_str().filter(|rest| !rest.is_empty())?.chars() {
            pattern.extend(
                SPECIAL.contains(&character).then_some('\\').into_iter().chain([character]),
            );
        }
        offer(format!("write_file({pattern})"))
    }

    pub(crate) fn for_running(invocation: &Invocation) -> Option<Self> {
        let words = match variables::are_harmless(invocation) {
            true => invocation.command(),
            false => &invocation.words,
        };
        let is_routine = |program: &Word, job: &Word| {
            let program = program.literal().unwrap_or_default();
            ROUTINE.iter().any(|(programs, jobs)| listed(program, programs) && job.is_any(jobs))
        };
        let (fixed, rest) = match words {
            [program, job, ..] if is_routine(program, job) => (&words[..2], " *"),
            _ => (words, ""),
        };
        let fixed: Option<Vec<String>> = fixed.iter().map(quoted).collect();
        offer(format!("run_shell({}{rest})", fixed?.join(" ")))
    }

    pub(crate) fn for_line(line: &str) -> Option<Self> {
        exactly("run_shell", line)
    }

    pub(crate) fn for_escalating(line: &str) -> Option<Self> {
        exactly("escalate", line)
    }
}

fn exactly(tool: &str, line: &str) -> Option<Rule> {
    let is_exact = line.len() <= MAX_RULE_BYTES && !CommandPattern::new(line).has_wildcard();
    is_exact.then(|| offer(format!("{tool}({line})")))?
}

fn offer(text: String) -> Option<Rule> {
    let is_legible = text.len() <= MAX_RULE_BYTES && !text.contains(char::is_control);
    is_legible.then(|| text.parse().ok())?
}

fn quoted(word: &Word) -> Option<String> {
    let text = word.literal()?;
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=./:,@%".contains(c);
    Some(match !text.is_empty() && text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    })
}
