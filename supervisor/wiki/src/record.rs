//! What a page or the plan was made from, and which of its parts an agent wrote.
//!
//! It is a set of lines, so that git can merge it, and other lines are passed over, so that a merge
//! which has left both sides and its markers does no harm: the page is stale, and no text changes hands.

use std::collections::BTreeSet;
use std::fmt;

use stell_proto::Problem;

use crate::files::{Digest, Files};
use crate::link::Lines;
use crate::plan::newer;

const FORMAT: &str = "stell-wiki";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Record {
    /// The page's entry in the plan.
    pub(crate) entries: BTreeSet<Digest>,
    pub(crate) sources: BTreeSet<Source>,
    /// The parts that an agent wrote, with those that people have since changed or removed.
    pub(crate) written: BTreeSet<Digest>,
    /// For the plan: the files and folders that it gave to no page.
    pub(crate) left_out: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub(crate) path: String,
    /// Those of a citation. `None` for a whole file.
    pub(crate) lines: Option<Lines>,
    pub(crate) digest: Digest,
}

impl Record {
    pub(crate) fn read(files: &Files<'_>, path: &str) -> Result<Option<Self>, Problem> {
        let Some(text) = files.text(path) else { return Ok(None) };
        let (mut record, mut version) = (Self::default(), None);
        for (kind, rest) in text.lines().filter_map(|line| line.trim_end().split_once(' ')) {
            match kind {
                FORMAT => version = version.max(rest.parse::<u32>().ok()),
                "entry" => _ = record.entries.insert(Digest(rest.to_owned())),
                "wrote" => _ = record.written.insert(Digest(rest.to_owned())),
                "left-out" => _ = record.left_out.insert(rest.to_owned()),
                "source" => record.sources.extend(Source::parse(rest)),
                _ => {}
            }
        }
        match version {
            Some(version) if version > VERSION => Err(newer(path, version)),
            Some(_) => Ok(Some(record)),
            None => Err(Problem::failed(format!("{path} is damaged")).hint(
                "restore it from git, or remove it, which makes all of its page count as people's",
            )),
        }
    }
}

impl Source {
    fn parse(line: &str) -> Option<Self> {
        let (digest, rest) = line.split_once(' ')?;
        let (lines, path) = rest.split_once(' ')?;
        let (path, digest) = (path.to_owned(), Digest(digest.to_owned()));
        Some(Self { path, lines: lines.parse().ok(), digest })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{FORMAT} {VERSION}\n# stell writes this file. In a conflict, keep both sides."
        )?;
        self.entries.iter().try_for_each(|Digest(digest)| writeln!(f, "entry {digest}"))?;
        for Source { path, lines, digest: Digest(digest) } in &self.sources {
            let lines = lines.map_or_else(|| "all".to_owned(), |lines| lines.to_string());
            writeln!(f, "source {digest} {lines} {path}")?;
        }
        self.written.iter().try_for_each(|Digest(digest)| writeln!(f, "wrote {digest}"))?;
        self.left_out.iter().try_for_each(|path| writeln!(f, "left-out {path}"))
    }
}
