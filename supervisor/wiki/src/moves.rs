//! Where a revision must point a page's links, and where it may point people's.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::Block;
use crate::drift::Drift;
use crate::link::{Spot, Target};
use crate::sources::Change;
use crate::wiki::{Page, Wiki};

/// What has become of the code since the `old` page was written.
pub(crate) struct Moves<'a> {
    old: &'a Page<'a>,
    /// With the revision in it.
    after: &'a Wiki<'a>,
    drifts: Vec<Drift<'a>>,
    changes: BTreeMap<String, Change>,
}

impl<'a> Moves<'a> {
    pub(crate) fn new(before: &Wiki<'_>, old: &'a Page<'a>, after: &'a Wiki<'a>) -> Self {
        Self { old, after, drifts: before.drifts(old), changes: before.changes(old) }
    }

    /// The moves that the revision's `blocks` have not followed, each with its line.
    ///
    /// The lines that now stand at the old place may be meant. So a link passes if it is spelled
    /// anew, if it has come there with other lines, or if it is not as stell last wrote it and all
    /// that cited the moved lines has followed them.
    pub(crate) fn missed(&self, blocks: &[Block]) -> Vec<(u32, &Drift<'a>)> {
        let old = self.old.blocks();
        let [was, is] = [old, blocks].map(|blocks| self.after.cited(&self.old.path, blocks));
        let behind =
            |drift: &Drift<'_>, all: &[Spot]| all.iter().filter(|it| drift.has_left(it)).count();
        let ahead = |drift: &Drift<'_>| is.iter().filter(|it| drift.has_reached(it)).count();
        // A block whose link has followed can look like another that had the same words.
        let has_twin = |block: &Block| old.iter().filter(|it| it.words == block.words).count() > 1;
        let is_missed = |drift: &Drift<'_>, spot: &Spot, block: &Block, is_untouched: bool| {
            let has_followers = ahead(drift) >= behind(drift, &was);
            match self.drifts.iter().find(|other| other.has_reached(spot)) {
                Some(_) if is_untouched && !has_twin(block) => true,
                Some(other) => {
                    !has_followers && ahead(other) + behind(other, &is) > behind(other, &was)
                }
                None => !has_followers || is_untouched,
            }
        };
        let spellings: BTreeSet<_> =
            old.iter().flat_map(|it| &it.links).map(|(_, it)| it).collect();
        let peoples: BTreeSet<_> = self.old.manual_blocks().iter().map(|it| &it.words).collect();
        let stells = old.iter().filter(|it| !peoples.contains(&it.words));
        let untouched: BTreeSet<_> = stells.map(Block::digest).collect();
        let mut missed = Vec::new();
        for block in blocks {
            let is_untouched = untouched.contains(&block.digest());
            let links = block.links.iter().filter(|(_, link)| spellings.contains(link));
            let links = links.filter_map(|(line, link)| Some((*line, self.spot(link)?)));
            // A mention is among the words, which no writer may change for people.
            let mentions = block.mentions.iter().filter(|_| !peoples.contains(&block.words));
            for (line, spot) in links.chain(mentions.cloned()) {
                let drift =
                    self.drift_from(&spot).filter(|it| is_missed(it, &spot, block, is_untouched));
                missed.extend(drift.map(|it| (line, it)));
            }
        }
        missed
    }

    /// The moves since the revision's own record was made, as when people work meanwhile.
    pub(crate) fn latest(&self, new: &Page<'a>) -> Vec<Drift<'a>> {
        let mut drifts = self.after.drifts(new);
        drifts.retain(|it| !self.drifts.contains(it));
        drifts
    }

    /// Whether a link of people's may be changed so.
    pub(crate) fn allows(&self, from: &str, to: &str) -> bool {
        from == to
            || self.spot(from).zip(self.spot(to)).is_some_and(|(from, to)| {
                self.after.fault_at(&to).is_none() && self.may_have_gone(&from, &to)
            })
    }

    fn may_have_gone(&self, from: &Spot, to: &Spot) -> bool {
        if let Some(drift) = self.drift_from(from) {
            return drift.has_reached(to) || drift.has_left(to);
        }
        let files = self.after.files;
        let mut sources = self.old.record.into_iter().flat_map(|record| &record.sources);
        let cited = sources
            .find(|it| it.lines.is_some() && (&it.path, it.lines) == (&from.path, from.lines()));
        let is_at = |spot: &Spot| {
            cited.is_some_and(|it| files.digest(&spot.path, spot.lines()) == it.digest)
        };
        let span = |spot: &Spot| spot.lines().map(|it| it.last.checked_sub(it.first));
        match self.changes.get(&from.path) {
            _ if is_at(from) || from.lines().is_some() != to.lines().is_some() => false,
            _ if is_at(to) => true,
            Some(Change::Moved { to: path }) => to.path == *path && to.fragment == from.fragment,
            Some(Change::Removed) => true,
            _ if !files.exists(&from.path) => files.near(&from.path).any(|path| path == to.path),
            // It has been rewritten, so only a reader can tell where it is.
            _ if cited.is_some() || self.after.fault_at(from).is_some() => {
                to.path == from.path || self.changes.contains_key(&to.path)
            }
            // The link is newer than the record, which has no hash of its lines.
            change => change.is_some() && to.path == from.path && span(to) == span(from),
        }
    }

    fn drift_from(&self, spot: &Spot) -> Option<&Drift<'a>> {
        self.drifts.iter().find(|drift| drift.has_left(spot))
    }

    fn spot(&self, link: &str) -> Option<Spot> {
        Some(self.after.files.respell(Target::of(link, &self.old.path).spot()?))
    }
}
