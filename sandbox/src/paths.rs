//! Sets of paths, written as globs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::Error;

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];
const WALK_ENTRIES: usize = 200_000;
const WALK_TIME: Duration = Duration::from_millis(500);

/// Expands `~` to `home`, starts a relative path at `workspace`, and folds `.` and `..` away.
pub fn absolute(
    path: impl AsRef<Path>,
    workspace: impl AsRef<Path>,
    home: impl AsRef<Path>,
) -> PathBuf {
    let joined = match path.as_ref().strip_prefix("~") {
        Ok(rest) => home.as_ref().join(rest),
        Err(_) => workspace.as_ref().join(path),
    };
    let mut folded = PathBuf::new();
    for component in joined.components() {
        if component == Component::ParentDir {
            folded.pop();
        } else {
            folded.push(component);
        }
    }
    folded
}

/// A glob that is known to be well formed. `*` stays within a name, and `**` crosses folders.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(String);

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Pattern {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Member::parse(&text)?;
        Ok(Self(text))
    }
}

/// Some paths, each with everything under it.
#[derive(Clone, Debug, Default)]
pub struct PathSet {
    members: Vec<Member>,
}

/// The existing paths of a [`PathSet`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expansion {
    pub paths: Vec<PathBuf>,
    /// Folders too large to search to the bottom: deep matches in them may be missing.
    pub unfinished: Vec<PathBuf>,
}

impl PathSet {
    /// Reads patterns in which `~/` is `home` and a relative one starts at `workspace`.
    pub fn new(
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
        workspace: &Path,
        home: &Path,
    ) -> Result<Self, Error> {
        let members = patterns.into_iter().map(|pattern| {
            let member = Member::parse(pattern.as_ref())?;
            Ok(Member { root: absolute(&member.root, workspace, home), ..member })
        });
        Ok(Self { members: members.collect::<Result<_, Error>>()? })
    }

    /// The inverse of [`PathSet::patterns`].
    pub fn from_patterns(
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        Self::new(patterns, Path::new("/"), Path::new("/"))
    }

    /// One path, whatever characters its name holds.
    pub fn literal(path: &Path) -> Self {
        Self { members: vec![Member { root: path.to_owned(), tail: None }] }
    }

    pub fn union(&self, other: &Self) -> Self {
        Self { members: [self.members.as_slice(), &other.members].concat() }
    }

    /// The members without wildcards, whether or not they exist.
    pub fn literals(&self) -> Vec<PathBuf> {
        let members = self.members.iter().filter(|member| member.tail.is_none());
        members.map(|member| member.root.clone()).collect()
    }

    /// Without the member that names the folder at this real path.
    #[must_use]
    pub fn without(mut self, real: &Path) -> Self {
        let is_it = |root: &Path| root == real || root.read_link().is_ok_and(|to| to == real);
        self.members.retain(|member| member.tail.is_some() || !is_it(&member.root));
        self
    }

    /// Whether `path` or one of its ancestors matches. Symlinks are the caller's to resolve.
    pub fn contains(&self, path: &Path) -> bool {
        self.members.iter().any(|member| member.contains(path))
    }

    /// As [`PathSet::contains`], but a grant lifts each member that it lies in, and no other.
    pub fn hides(&self, path: &Path, grants: &[PathBuf]) -> bool {
        let is_lifted = |member: &Member| {
            grants.iter().any(|grant| path.starts_with(grant) && member.contains(grant))
        };
        self.members.iter().any(|member| member.contains(path) && !is_lifted(member))
    }

    /// Without the members that `folder` lies in.
    #[must_use]
    pub fn sparing(mut self, folder: &Path) -> Self {
        self.members.retain(|member| !member.contains(folder));
        self
    }

    /// The members as absolute globs.
    pub fn patterns(&self) -> Vec<String> {
        self.members.iter().map(Member::pattern).collect()
    }

    /// The matches that exist, in order.
    pub fn expand(&self) -> Vec<PathBuf> {
        self.search().paths
    }

    /// As [`PathSet::expand`], and tells where a walk reached its bound.
    pub fn search(&self) -> Expansion {
        let mut found = BTreeSet::new();
        let mut walks = BTreeMap::<&Path, Vec<&Tail>>::new();
        for Member { root, tail } in &self.members {
            match tail {
                Some(tail) => walks.entry(root).or_default().push(tail),
                None => found.extend(root.symlink_metadata().is_ok().then(|| root.clone())),
            }
        }
        walks.retain(|root, tails| walk(root, tails, &mut found).is_none());
        Expansion {
            paths: found.into_iter().collect(),
            unfinished: walks.into_keys().map(Path::to_owned).collect(),
        }
    }
}

/// A pattern, cut before its first name with a wildcard, so that the root needs no escaping.
#[derive(Clone, Debug)]
struct Member {
    root: PathBuf,
    tail: Option<Tail>,
}

#[derive(Clone, Debug)]
struct Tail {
    glob: Glob,
    /// Compiled on first use: most sets are built at start-up and never asked.
    matcher: OnceLock<GlobMatcher>,
}

impl Member {
    fn parse(pattern: &str) -> Result<Self, Error> {
        let wrong = |reason: String| Error::Pattern { pattern: pattern.to_owned(), reason };
        if pattern.is_empty() {
            return Err(wrong("it is empty".into()));
        }
        // A match covers what is under it, and the folder itself covers files yet to be made.
        let mut rest = pattern.trim_end_matches('/').trim_end_matches("/**");
        let mut root = PathBuf::from(if pattern.starts_with('/') { "/" } else { "" });
        while !rest.is_empty() {
            let (first, others) = rest.split_once('/').unwrap_or((rest, ""));
            let Some(name) = unescape(first) else { break };
            root.push(name);
            rest = others;
        }
        if rest.is_empty() {
            return Ok(Self { root, tail: None });
        }
        let glob = GlobBuilder::new(rest).literal_separator(true).build();
        let glob = glob.map_err(|error| wrong(error.kind().to_string()))?;
        Ok(Self { root, tail: Some(Tail { glob, matcher: OnceLock::new() }) })
    }

    fn contains(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|rest| {
            self.tail.as_ref().is_none_or(|tail| {
                rest.ancestors().any(|part| part != Path::new("") && tail.matches(part))
            })
        })
    }

    fn pattern(&self) -> String {
        let mut pattern = String::new();
        for character in self.root.to_string_lossy().chars() {
            if character == '\\' || WILDCARDS.contains(&character) {
                pattern.push('\\');
            }
            pattern.push(character);
        }
        match &self.tail {
            Some(tail) => format!("{}/{}", pattern.trim_end_matches('/'), tail.glob),
            None => pattern,
        }
    }
}

impl Tail {
    fn matches(&self, relative: &Path) -> bool {
        self.matcher.get_or_init(|| self.glob.compile_matcher()).is_match(relative)
    }

    /// How many names a match can have.
    fn depth(&self) -> usize {
        let text = self.glob.glob();
        if text.contains("**") { usize::MAX } else { text.split('/').count() }
    }
}

/// The one name that `glob` matches, if it has no wildcard.
fn unescape(glob: &str) -> Option<String> {
    let mut name = String::new();
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => name.push(characters.next()?),
            _ if WILDCARDS.contains(&character) => return None,
            _ => name.push(character),
        }
    }
    Some(name)
}

/// Adds the matches under `root`, shallow ones first. Gives `None` on reaching a bound.
fn walk(root: &Path, tails: &[&Tail], found: &mut BTreeSet<PathBuf>) -> Option<()> {
    let deepest = tails.iter().map(|tail| tail.depth()).max().unwrap_or(0);
    let deadline = Instant::now() + WALK_TIME;
    let mut allowance = WALK_ENTRIES;
    let mut folders = VecDeque::from([(PathBuf::new(), 1)]);
    while let Some((folder, depth)) = folders.pop_front() {
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            allowance = allowance.checked_sub(1).filter(|_| Instant::now() < deadline)?;
            let relative = folder.join(entry.file_name());
            if tails.iter().any(|tail| tail.matches(&relative)) {
                found.insert(entry.path());
            } else if depth < deepest
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !relative.ends_with(".git/objects")
            {
                folders.push_back((relative, depth + 1));
            }
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(patterns: &[&str], workspace: &Path) -> PathSet {
        PathSet::new(patterns, workspace, Path::new("/home/u")).unwrap()
    }

    #[test]
    fn paths_start_at_home_or_the_workspace() {
        for (path, expected) in
            [("~", "/h"), ("~/a", "/h/a"), ("./a", "/w/p/a"), ("../b", "/w/b"), ("/c", "/c")]
        {
            assert_eq!(absolute(path, "/w/p", "/h"), Path::new(expected));
        }
    }

    #[test]
    fn a_match_covers_what_is_under_it_and_nothing_beside_it() {
        let set = set(&["**/.env", "deploy/**", "~/.ssh", "*.pem"], Path::new("/w"));
        for inside in ["/w/.env", "/w/a/.env/b", "/w/deploy", "/home/u/.ssh/id", "/w/k.pem"] {
            assert!(set.contains(Path::new(inside)), "{inside}");
        }
        for outside in ["/w", "/w/.envy", "/x/.env", "/w/deployed", "/w/a/k.pem"] {
            assert!(!set.contains(Path::new(outside)), "{outside}");
        }
    }

    #[test]
    fn wildcards_in_the_workspaces_name_are_plain_characters() {
        let workspace = Path::new(r"/w/my [a]* {b,c}\ d");
        let original = set(&["**/.env", "key"], workspace);
        for set in [PathSet::from_patterns(original.patterns()).unwrap(), original] {
            assert!(
                set.contains(&workspace.join("x/.env")) && set.contains(&workspace.join("key"))
            );
            assert!(!set.contains(Path::new("/w/my a b d/key")));
        }
    }

    #[test]
    fn expansion_finds_what_exists_and_follows_no_link() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        fs::create_dir_all(root.join("a/b")).unwrap();
        fs::write(root.join("a/b/.env"), "").unwrap();
        fs::write(root.join("key"), "").unwrap();
        std::os::unix::fs::symlink(root, root.join("a/loop")).unwrap();
        let set = set(&["**/.env", "key", "absent"], root);
        let paths = vec![root.join("a/b/.env"), root.join("key")];
        assert_eq!(set.search(), Expansion { paths, unfinished: Vec::new() });
        assert_eq!(set.literals(), [root.join("key"), root.join("absent")]);
    }
}
