//! Where a page's links lead, as GitHub reads them.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What would end a link's destination, or change its meaning.
const UNSAFE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'#')
    .add(b'?')
    .add(b'%')
    .add(b':');

/// From 1, with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lines {
    pub(crate) first: u32,
    pub(crate) last: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Web,
    /// On the writer's machine, outside the project.
    Outside,
    Project(Spot),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    pub(crate) path: String,
    /// What follows the `#`.
    pub(crate) fragment: String,
}

impl Target {
    /// Of a link in the file at `from`.
    pub(crate) fn of(link: &str, from: &str) -> Self {
        let is_scheme = |start: &&str| !start.contains(['/', '.', '#', '?']);
        match link.split_once(':').map(|(start, _)| start).filter(is_scheme) {
            Some("file") => return Self::Outside,
            Some(_) => return Self::Web,
            None if link.starts_with("//") => return Self::Web,
            None => {}
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (address, fragment) = link.split_once('#').unwrap_or((link, ""));
        let path = decode(address.split_once('?').map_or(address, |(path, _)| path));
        let mut names: Vec<_> = from.split('/').collect();
        match path.chars().next() {
            Some('/') => names.clear(),
            Some(_) => _ = names.pop(),
            None => {}
        }
        for name in path.split('/').filter(|name| !["", "."].contains(name)) {
            if name != ".." {
                names.push(name);
            } else if names.pop().is_none() {
                return Self::Outside;
            }
        }
        Self::Project(Spot { path: names.join("/"), fragment: decode(fragment) })
    }

    pub(crate) fn spot(self) -> Option<Spot> {
        if let Self::Project(spot) = self { Some(spot) } else { None }
    }
}

impl Spot {
    /// What a span of code such as `src/a.rs:3-9` stands for.
    pub(crate) fn mentioned_in(code: &str) -> Option<Self> {
        let (path, lines) = code.split_once(':')?;
        let (_, name) = path.rsplit_once('/').filter(|_| !path.contains(' '))?;
        let lines: Lines = lines.parse().ok().filter(|_| name.contains('.'))?;
        Some(Self { path: path.trim_start_matches("./").to_owned(), fragment: lines.to_string() })
    }

    pub(crate) fn lines(&self) -> Option<Lines> {
        self.fragment.starts_with('L').then(|| self.fragment.parse().ok())?
    }
}

impl FromStr for Lines {
    type Err = std::num::ParseIntError;

    /// Reads `L3`, `L3-L9`, `L3C1-L9C5` and `3-9`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let line = |end: &str| {
            end.split_once('C').map_or(end, |(line, _)| line).trim_start_matches('L').parse::<u32>()
        };
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Ok(Self { first: line(first)?, last: line(last)? })
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, last } if first == last => write!(f, "L{first}"),
            Self { first, last } => write!(f, "L{first}-L{last}"),
        }
    }
}

/// A path as a link's destination.
pub(crate) fn encode(path: &str) -> String {
    utf8_percent_encode(path, UNSAFE).to_string()
}

/// What leads from the file at `path` to the project's root.
pub(crate) fn way_up(path: &str) -> String {
    "../".repeat(path.matches('/').count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(link: &str) -> Target {
        Target::of(link, "docs/wiki/a.md")
    }

    #[test]
    fn a_link_leads_where_github_would_take_it() {
        for (link, path, lines) in [
            ("../../src/a.rs#L3-L9", "src/a.rs", Some((3, 9))),
            ("/src/./a.rs?plain=1#L3C2-L4C8", "src/a.rs", Some((3, 4))),
            ("../../my%20code/a:b.rs#L7", "my code/a:b.rs", Some((7, 7))),
            ("b.md#3", "docs/wiki/b.md", None),
            ("#Limits", "docs/wiki/a.md", None),
            ("../../src/", "src", None),
        ] {
            let spot = target(link).spot().unwrap();
            assert_eq!((&*spot.path, spot.lines().map(|it| (it.first, it.last))), (path, lines));
        }
        assert_eq!(["https://a.example/b", "//a.example"].map(target), [Target::Web, Target::Web]);
        assert_eq!(["../../../x", "file:///x"].map(target), [Target::Outside, Target::Outside]);
    }

    #[test]
    fn only_a_path_with_lines_is_a_mention() {
        assert_eq!(Spot::mentioned_in("./src/a.rs:3-9").unwrap().fragment, "L3-L9");
        for code in ["src/a.rs", "a.example:80", "http://a.example/b.c:1", "cat a/b.c:1", "a/b:1"] {
            assert_eq!(Spot::mentioned_in(code), None, "{code}");
        }
    }
}
