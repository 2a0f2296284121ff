//! The user's home and variables, as they were before any cache was redirected.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Prefixes the name under which a replaced value is kept, for the worker to find.
const KEPT: &str = "STELL_USER_";

pub(crate) struct User<'a> {
    pub(crate) home: &'a Path,
    variables: BTreeMap<&'a str, &'a str>,
}

impl<'a> User<'a> {
    pub(crate) fn new(home: &'a Path, environment: &'a BTreeMap<String, String>) -> Self {
        let variables = environment.iter().map(|(name, value)| (&**name, &**value)).collect();
        Self { home, variables }
    }

    pub(crate) fn before_redirection_to(mut self, caches: &Path) -> Self {
        for (name, value) in self.variables.clone() {
            if let Some(replaced) = name.strip_prefix(KEPT) {
                self.variables.insert(replaced, value);
            }
        }
        self.variables.retain(|_, value| !Path::new(value).starts_with(caches));
        self
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&'a str> {
        self.spellings(name).map(|(_, value)| value).find(|value| !value.is_empty())
    }

    pub(crate) fn folder(&self, name: &str) -> Option<PathBuf> {
        self.resolve(self.variable(name)?)
    }

    /// A relative path has no one meaning: each tool takes it from its own directory.
    pub(crate) fn resolve(&self, path: &str) -> Option<PathBuf> {
        let path = path.strip_prefix("~/").map_or_else(|| path.into(), |rest| self.home.join(rest));
        path.is_absolute().then_some(path)
    }

    /// Where programs keep their caches unless they are told otherwise.
    pub(crate) fn cache_home(&self) -> PathBuf {
        let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        self.folder("XDG_CACHE_HOME").unwrap_or_else(|| self.home.join(usual))
    }

    /// The variables that give `name` this value and keep the user's own.
    pub(crate) fn replace(&self, name: &str, value: &str) -> Vec<(String, String)> {
        let mut variables = vec![(name.to_owned(), value.to_owned())];
        for (spelling, old) in self.spellings(name).filter(|(_, old)| *old != value) {
            variables.push((spelling.to_owned(), value.to_owned()));
            variables.push((format!("{KEPT}{spelling}"), old.to_owned()));
        }
        variables
    }

    /// npm reads its variables in any case, and obeys whichever comes last.
    fn spellings(&self, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let any_case = name.starts_with("npm_config_");
        let all = self.variables.iter().map(|(name, value)| (*name, *value));
        all.filter(move |(other, _)| *other == name || any_case && other.eq_ignore_ascii_case(name))
    }
}
