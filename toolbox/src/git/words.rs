//! git's arguments, built so that a model's text stays text: never an option, magic or shell syntax.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Inspection, Risk};

/// The arguments after `git`.
#[derive(Clone, Debug)]
pub(crate) struct Words(Vec<String>);

/// The name of a branch, a commit or a range. It is empty if the model meant to leave it out.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Revision(String);

impl Words {
    pub(crate) fn of(words: &[&str]) -> Self {
        Self(Vec::new()).and(words.iter().copied())
    }

    pub(crate) fn and(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    /// Ends the options, and adds paths that mean just what they spell.
    pub(crate) fn paths(self, paths: &[String]) -> Self {
        let pathspec =
            |path: &str| match path.starts_with(':') || path.contains(['*', '?', '[', '\\']) {
                true => format!(":(literal){path}"),
                false => path.to_owned(),
            };
        self.and(["--"]).and(named(paths).map(pathspec))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// A call that is judged like the command line that does the same.
    pub(crate) fn inspection(&self) -> Inspection {
        let line = ["git"].into_iter().chain(self.iter()).map(quoted).collect::<Vec<_>>().join(" ");
        Inspection::new(&line, Risk::Command { line: line.clone(), escalate: None })
    }
}

/// A call that reads these paths, or with none the working directory.
pub(crate) fn reading(revision: Option<&Revision>, paths: &[String]) -> Inspection {
    let summary = revision
        .and_then(Revision::name)
        .into_iter()
        .chain(named(paths))
        .collect::<Vec<_>>()
        .join(" ");
    let paths = named(paths).chain(named(paths).next().is_none().then_some("."));
    Inspection::new(&summary, Risk::Read(paths.map(str::to_owned).collect()))
}

fn named(paths: &[String]) -> impl Iterator<Item = &str> {
    paths.iter().map(String::as_str).filter(|path| !path.is_empty())
}

fn quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=./:,@%".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")).into(),
    }
}

impl Revision {
    pub(crate) fn name(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|name| !name.is_empty())
    }

    /// With each end bound to be a commit. Given a blob or a tree, git would show a hidden file's
    /// content under another path.
    pub(crate) fn commits(&self) -> Option<String> {
        let name = self.name()?;
        let commit =
            |end: &str| format!("{}^{{commit}}", if end.is_empty() { "HEAD" } else { end });
        let range = |dots| name.split_once(dots).map(|(a, b)| commit(a) + dots + &commit(b));
        range("...").or_else(|| range("..")).or_else(|| Some(commit(name)))
    }
}

impl TryFrom<String> for Revision {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            name if name.starts_with('-') => {
                Err("it must name a branch or a commit, not an option")
            }
            name if name.contains(':') => {
                Err("it must name a branch or a commit, and so has no `:`")
            }
            name => Ok(Self(name.to_owned())),
        }
    }
}
