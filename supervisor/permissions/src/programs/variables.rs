//! Which assignments leave a command the command that it seems to be.
//!
//! `PATH`, `LD_PRELOAD`, `GIT_DIR` and countless others change what runs, so only the harmless
//! ones are listed.

use super::listed;
use crate::shell::{Invocation, Word};

const HARMLESS: &str = "CARGO_TERM_COLOR CI CLICOLOR COLUMNS FORCE_COLOR LANG LC_ALL LC_COLLATE \
    LC_CTYPE LINES NODE_ENV NO_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED RUST_BACKTRACE \
    RUST_LOG TERM TZ";

/// The variable that a word starting with `text` assigns to.
pub(crate) fn assigned_name(text: &str) -> Option<&str> {
    let (name, _) = text.split_once('=')?;
    let name = name.strip_suffix('+').unwrap_or(name);
    is_name(name).then_some(name)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A script's own variable, which by custom is in lower case and which no program reads.
pub(super) fn is_local(name: &str) -> bool {
    is_name(name)
        && !name.contains(|c: char| c.is_ascii_uppercase())
        && !name.ends_with("_proxy")
        && !name.starts_with("npm_")
}

pub(crate) fn are_harmless(invocation: &Invocation) -> bool {
    let stays_in_the_shell = invocation.command().is_empty();
    let is_a_plain_value = |word: &Word| word.literal().is_some_and(|text| !text.contains('/'));
    invocation.assignments().iter().all(|word| {
        assigned_name(word.prefix()).is_some_and(|name| {
            (stays_in_the_shell && is_local(name))
                || (listed(name, HARMLESS) && is_a_plain_value(word))
                || (name == "IFS" && invocation.program().is_some_and(|(name, _)| name == "read"))
        })
    })
}
