//! The pattern in `read_file(…)` and `write_file(…)`: a glob as in `.gitignore`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::Scope;
use crate::paths::normalise;

pub(super) const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// Where a pattern with one leading slash starts. Two always mean the root.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slash {
    Root,
    Workspace,
}

#[derive(Clone, Debug)]
pub(crate) struct PathPattern {
    anchor: Anchor,
    /// The leading components, up to the first with a wildcard.
    stem: PathBuf,
    extent: Extent,
    /// The whole of it, with no special meaning for a lone name or a leading slash.
    pub(super) glob: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Root,
    Home,
    Workspace,
    Relative,
}

#[derive(Clone, Debug)]
enum Extent {
    /// The stem and all that is in it.
    Whole,
    /// What matches below the stem.
    Below(GlobSet),
    /// What matches at any depth below the anchor.
    AnyDepth(GlobSet),
}

impl PathPattern {
    pub(super) fn parse(text: &str, slash: Slash) -> Result<Self, String> {
        let (anchor, rest) = match (text.split_once('/').unwrap_or((text, "")), slash) {
            (("", rest), Slash::Workspace) if !rest.starts_with('/') => (Anchor::Workspace, rest),
            (("", rest), _) => (Anchor::Root, rest),
            (("~", rest), _) => (Anchor::Home, rest),
            _ => (Anchor::Relative, text),
        };
        let components: Vec<&str> = rest.split('/').filter(|part| !part.is_empty()).collect();
        let literals: Vec<String> = components.iter().map_while(|part| literal(part)).collect();
        let extent = match (anchor, &components[..], &components[literals.len()..]) {
            (Anchor::Relative, [name], _) if !matches!(*name, "." | "..") => {
                Extent::AnyDepth(globs(&format!("**/{name}"))?)
            }
            (Anchor::Relative, ["**", ..], _) => Extent::AnyDepth(globs(&components.join("/"))?),
            (_, _, [] | ["**"]) => Extent::Whole,
            (_, _, below) => Extent::Below(globs(&below.join("/"))?),
        };
        let start = match (anchor, &extent) {
            (Anchor::Root, _) => "/",
            (Anchor::Home, _) => "~/",
            (_, Extent::AnyDepth(_)) => "**/",
            _ => "./",
        };
        let glob = start.to_owned() + &components.join("/");
        Ok(Self { anchor, stem: literals.iter().collect(), extent, glob })
    }

    pub(super) fn allows(&self, path: &Path, scope: &Scope<'_>) -> bool {
        self.matches_from(self.base(scope), path)
    }

    /// A relative restriction also counts from the starting directory, and one for any depth also
    /// holds outside the workspace.
    pub(super) fn restricts(&self, path: &Path, scope: &Scope<'_>) -> bool {
        let elsewhere = match &self.extent {
            Extent::AnyDepth(_) if !path.starts_with(scope.workspace) => {
                // The folders that hold the workspace must not match for everything beside it.
                scope.workspace.ancestors().find(|shared| path.starts_with(shared))
            }
            _ => (self.anchor == Anchor::Relative).then_some(scope.directory),
        };
        self.allows(path, scope) || elsewhere.is_some_and(|base| self.matches_from(base, path))
    }

    /// The file or folder that the pattern spells out, if it also covers `path`.
    pub(crate) fn stem_covering(&self, path: &Path, scope: &Scope<'_>) -> Option<PathBuf> {
        self.allows(path, scope).then(|| normalise(&self.base(scope).join(&self.stem)))
    }

    fn base<'s>(&self, scope: &Scope<'s>) -> &'s Path {
        match self.anchor {
            Anchor::Root => Path::new("/"),
            Anchor::Home => scope.home,
            Anchor::Workspace | Anchor::Relative => scope.workspace,
        }
    }

    fn matches_from(&self, base: &Path, path: &Path) -> bool {
        let stem = || normalise(&base.join(&self.stem));
        match &self.extent {
            Extent::Whole => path.starts_with(stem()),
            Extent::Below(globs) => {
                path.strip_prefix(stem()).is_ok_and(|rest| globs.is_match(rest))
            }
            Extent::AnyDepth(globs) => {
                path.strip_prefix(base).is_ok_and(|rest| globs.is_match(rest))
            }
        }
    }
}

/// The name that a component stands for, unless it has a wildcard.
fn literal(component: &str) -> Option<String> {
    let mut name = String::new();
    let mut characters = component.chars();
    while let Some(character) = characters.next() {
        name.push(match character {
            '\\' => characters.next()?,
            _ if SPECIAL.contains(&character) => return None,
            _ => character,
        });
    }
    Some(name)
}

/// Matches what `pattern` does, and everything inside that. `dir/**` covers `dir` itself.
fn globs(pattern: &str) -> Result<GlobSet, String> {
    let pattern = pattern.strip_suffix("/**").unwrap_or(pattern);
    let glob =
        |text: &str| GlobBuilder::new(text).literal_separator(true).backslash_escape(true).build();
    let set = || GlobSet::new([glob(pattern)?, glob(&format!("{pattern}/**"))?]);
    set().map_err(|error| error.kind().to_string())
}
