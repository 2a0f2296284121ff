//! What a page is made from, and what has become of that.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::document::Block;
use crate::files::{ROOT, steps_to};
use crate::link::{Spot, Target};
use crate::plan::{Entry, Plan};
use crate::record::Source;
use crate::wiki::{Page, Wiki};

/// Files that are read in search of one that is gone.
const MAX_CANDIDATES: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Edited,
    Added,
    Removed,
    Moved { to: String },
}

impl Wiki<'_> {
    /// The files that the plan gives a page.
    pub(crate) fn files_of(&self, entry: &Entry) -> BTreeSet<&str> {
        let files = entry.sources.iter().flat_map(|source| self.files.at(source));
        files.filter(|path| self.may_be_source(path)).collect()
    }

    fn may_be_source(&self, path: &str) -> bool {
        !self.folder.holds(path) && !self.files.is_left_out(path)
    }

    /// What the blocks of the page at `path` cite outside the wiki.
    pub(crate) fn cited(&self, path: &str, blocks: &[Block]) -> Vec<Spot> {
        let links = blocks.iter().flat_map(|block| &block.links);
        let linked = links.filter_map(|(_, link)| Target::of(link, path).spot());
        let mentioned = blocks.iter().flat_map(|block| &block.mentions).map(|(_, it)| it.clone());
        let is_source = |it: &Spot| self.files.is_file(&it.path) && self.may_be_source(&it.path);
        linked.chain(mentioned).map(|it| self.files.respell(it)).filter(is_source).collect()
    }

    /// The sources in the plan that are no file or folder.
    pub fn lost_sources(&self) -> BTreeSet<&str> {
        let sources = self.plan.pages.iter().flat_map(|entry| &entry.sources);
        sources.map(String::as_str).filter(|source| self.is_lost(source)).collect()
    }

    pub(crate) fn is_lost(&self, source: &str) -> bool {
        self.files.at(source).next().is_none()
    }

    /// For the record of a page that has these blocks.
    pub(crate) fn sources(&self, entry: &Entry, blocks: &[Block]) -> BTreeSet<Source> {
        let cited = self.cited(&self.folder.page(&entry.name), blocks);
        let mut whole = self.files_of(entry);
        // The page has followed its subject to a place that the plan does not know.
        if entry.sources.iter().any(|source| self.is_lost(source)) {
            whole.extend(cited.iter().map(|spot| spot.path.as_str()));
        }
        let parts = cited.iter().filter_map(|spot| Some((spot.path.as_str(), Some(spot.lines()?))));
        let source = |(path, lines): (&str, _)| Source {
            path: path.to_owned(),
            lines,
            digest: self.files.digest(path, lines),
        };
        whole.into_iter().map(|path| (path, None)).chain(parts).map(source).collect()
    }

    /// Since the page was written, by path.
    pub(crate) fn changes(&self, page: &Page<'_>) -> BTreeMap<String, Change> {
        let Some((entry, record)) = page.entry.zip(page.record) else { return BTreeMap::new() };
        let known = record.sources.iter().filter(|it| it.lines.is_none());
        let known: BTreeSet<_> = known.map(|source| source.path.as_str()).collect();
        let added = self.files_of(entry).into_iter().filter(|path| !known.contains(path));
        let mut changes: BTreeMap<_, _> = added.map(|it| (it.to_owned(), Change::Added)).collect();
        let is_implied = |it: &Source| it.lines.is_some() && known.contains(it.path.as_str());
        for source in record.sources.iter().filter(|it| !is_implied(it)) {
            let Source { path, lines, digest } = source;
            let change = match self.files.is_file(path) {
                true if self.files.digest(path, *lines) == *digest => continue,
                true => Change::Edited,
                false => self.new_place(source, &known).map_or(Change::Removed, |to| {
                    changes.remove(to);
                    Change::Moved { to: to.to_owned() }
                }),
            };
            changes.insert(path.clone(), change);
        }
        changes
    }

    /// Where a source has gone unchanged: to another folder, or to another name in its own.
    fn new_place(&self, source: &Source, known: &BTreeSet<&str>) -> Option<&str> {
        let candidates = self.files.near(&source.path).filter(|path| !known.contains(path));
        candidates
            .take(MAX_CANDIDATES)
            .find(|path| self.files.digest(path, source.lines) == source.digest)
    }

    /// The files that `plan` gives to no page, with a folder in place of all that it holds.
    pub(crate) fn left_out_by(&self, plan: &Plan) -> BTreeSet<String> {
        let planned: BTreeSet<_> = plan.pages.iter().flat_map(|it| self.files_of(it)).collect();
        let on_the_way: BTreeSet<_> = planned.iter().flat_map(|path| steps_to(path)).collect();
        let files = self.files.all().filter(|path| self.may_be_source(path));
        let outermost = files.filter_map(|path| steps_to(path).find(|it| !on_the_way.contains(it)));
        outermost.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    }

    /// The files that have come since the plan was made, and that no page is made from.
    pub(crate) fn uncovered(&self) -> Vec<&str> {
        let Some(record) = &self.plans_record else { return Vec::new() };
        let planned = self.plan.pages.iter().flat_map(|entry| &entry.sources);
        let cited = self.records.values().flat_map(|it| &it.sources).map(|source| &source.path);
        let known: BTreeSet<_> =
            planned.chain(cited).chain(&record.left_out).map(|it| &**it).collect();
        let is_new = |path: &&str| !steps_to(path).chain([ROOT]).any(|step| known.contains(step));
        self.files.all().filter(|path| self.may_be_source(path)).filter(is_new).collect()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edited => f.write_str("has changed"),
            Self::Added => f.write_str("is new"),
            Self::Removed => f.write_str("is gone"),
            Self::Moved { to } => write!(f, "has moved to {to}"),
        }
    }
}
