//! `/name arguments` at the start of a prompt.

use crate::front_matter::is_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation<'a> {
    pub name: &'a str,
    pub arguments: &'a str,
}

impl<'a> Invocation<'a> {
    /// `None` for an ordinary prompt, also one that starts with a path such as `/etc/hosts`.
    pub fn parse(prompt: &'a str) -> Option<Self> {
        let rest = prompt.trim().strip_prefix('/')?;
        let (name, arguments) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        is_name(name).then(|| Self { name, arguments: arguments.trim_start() })
    }
}
