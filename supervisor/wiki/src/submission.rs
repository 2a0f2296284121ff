//! Judging the plan or the page that an agent has written, and making its record.

use std::collections::BTreeSet;

use stell_proto::Problem;

use crate::assignment::opening;
use crate::document::{Block, Document};
use crate::files::{Digest, Files};
use crate::index::Edit;
use crate::moves::Moves;
use crate::plan::{Entry, Plan};
use crate::record::Record;
use crate::settings::Folder;
use crate::wiki::{Page, Wiki};

const MAX_PAGE_BYTES: usize = 256 << 10;
const MAX_SOURCES: usize = 2_000;
/// A shorter block, such as a heading, may come back by chance.
const DISTINCTIVE_BYTES: usize = 40;
const FOLLOW: &str = "so point the link there, also in people's text. Only if the lines that are now \
    at the old place are meant, spell the link another way, as with ?plain=1 before its #";

/// An agent's work on one file of the wiki.
#[derive(Debug)]
pub struct Submission<'a> {
    /// As the agent found it. Only this says what is people's, since the agent can write any record.
    before: Wiki<'a>,
    files: &'a Files<'a>,
    path: &'a str,
}

impl<'a> Submission<'a> {
    /// `files` are the agent's now, and `path` is that of its [`Assignment`](crate::Assignment).
    pub fn new(
        [before, files]: [&'a Files<'a>; 2],
        folder: &'a Folder,
        path: &'a str,
    ) -> Result<Self, Problem> {
        let submission = Self { before: Wiki::open(before, folder)?, files, path };
        match path == folder.plan() || submission.entry().is_some() {
            true => Ok(submission),
            false => Err(Problem::failed(format!("{} has no page {path}", folder.plan()))),
        }
    }

    /// `None` if the work is the plan.
    fn entry(&self) -> Option<&Entry> {
        self.before.plan.entry(self.before.folder.name_of(self.path)?)
    }

    fn plan(&self) -> Result<Plan, Problem> {
        let missing = || Problem::failed(format!("there is no {}", self.path));
        Plan::parse(self.path, &self.files.text(self.path).ok_or_else(missing)?)
    }

    /// The record that goes with the work. Merged as one with it, it is never behind.
    pub fn record(&self) -> Edit {
        let record = match self.entry() {
            Some(entry) => self.record_of_page(entry),
            None => self.plan().ok().map(|plan| self.record_of_plan(&plan)),
        };
        let path = self.before.folder.record_of(self.path);
        let text =
            record.map(|record| record.to_string()).or_else(|| self.before.files.text(&path));
        Edit { path, text }
    }

    fn record_of_plan(&self, plan: &Plan) -> Record {
        let manual = self.before.manual_parts_of_plan();
        let is_agents = |digest: &Digest| !manual.iter().any(|(it, _)| it == digest);
        let written = plan.parts().map(|(digest, _)| digest).filter(is_agents).collect();
        Record { written, left_out: self.before.left_out_by(plan), ..Record::default() }
    }

    fn record_of_page(&self, entry: &Entry) -> Option<Record> {
        let (old, new) =
            (self.before.page(&entry.name), Document::parse(&self.files.text(self.path)?));
        let manual = old.manual_blocks();
        let is_agents = |block: &&Block| !manual.iter().any(|it| it.words == block.words);
        let mut written = old.struck_out();
        written.extend(new.blocks.iter().filter(is_agents).map(Block::digest));
        Some(Record {
            entries: BTreeSet::from([entry.digest()]),
            sources: self.before.sources(entry, &new.blocks),
            written,
            left_out: BTreeSet::new(),
        })
    }

    /// What the agent must mend, given the paths that it has changed.
    pub fn faults(&self, changed: &[String]) -> Vec<String> {
        let (path, record) = (self.path, self.before.folder.record_of(self.path));
        let strays = changed.iter().filter(|it| **it != path && **it != record);
        let strays = strays.map(|it| format!("{it} is not yours to change: put it back as it was"));
        let faults = match self.entry() {
            Some(entry) => self.faults_of_page(&self.before.page(&entry.name)),
            None => self.plan().map(|plan| self.faults_of_plan(&plan)),
        };
        strays.chain(faults.unwrap_or_else(|problem| vec![problem.message])).collect()
    }

    fn faults_of_plan(&self, plan: &Plan) -> Vec<String> {
        let (before, manual) = (&self.before, self.before.manual_parts_of_plan());
        let mut faults =
            Vec::from_iter(plan.pages.is_empty().then(|| "it has no pages".to_owned()));
        let is_agents = |entry: &&Entry| !manual.iter().any(|(it, _)| *it == entry.digest());
        for entry @ Entry { name, sources, .. } in plan.pages.iter().filter(is_agents) {
            let unknown = sources.iter().filter(|it| before.is_lost(it));
            faults.extend(unknown.map(|it| format!("{name}: {it:?} is no file or folder")));
            if !(1..=MAX_SOURCES).contains(&before.files_of(entry).len()) {
                faults.push(format!("{name}: its sources must be from 1 to {MAX_SOURCES} files"));
            }
        }
        let lost = manual.iter().filter(|(digest, _)| !plan.parts().any(|(it, _)| it == *digest));
        faults.extend(lost.map(|(_, part)| format!("people wrote {part}: put it back as it was")));
        faults.into_iter().map(|fault| format!("{}: {fault}", self.path)).collect()
    }

    fn faults_of_page(&self, old: &Page<'_>) -> Result<Vec<String>, Problem> {
        let (path, after) = (self.path, Wiki::open(self.files, self.before.folder)?);
        let revised = after.page(old.name);
        let Some(new) = revised.document else {
            let is_allowed = self.before.may_delete(old) && !self.files.exists(path);
            return Ok(Vec::from_iter((!is_allowed).then(|| format!("there is no page {path}"))));
        };
        let cites_lines = after.cited(path, &new.blocks).iter().any(|it| it.lines().is_some());
        let lacks = [
            (new.text.len() > MAX_PAGE_BYTES, "it is over 256 KiB"),
            (new.title().is_none(), "it has no title, as in `# Title`"),
            (!cites_lines, "it cites no lines of any source"),
        ];
        let lacks = lacks.into_iter().filter(|(holds, _)| *holds);
        let mut faults: Vec<_> = lacks.map(|(_, lack)| format!("{path}: {lack}")).collect();

        let (manual, struck_out) = (old.manual_blocks(), old.struck_out());
        for block in new.blocks.iter().filter(|new| !manual.iter().any(|it| it.words == new.words))
        {
            let found = after.faults_in(path, block).into_iter();
            faults.extend(found.map(|(line, fault)| format!("{path}:{line}: {fault}")));
            if block.words.len() > DISTINCTIVE_BYTES && struck_out.contains(&block.digest()) {
                let (line, start) = (block.line, opening(new.source(block)));
                faults
                    .push(format!("{path}:{line}: people took this out, so leave it out: {start}"));
            }
        }
        let moves = Moves::new(&self.before, old, &after);
        for (line, drift) in moves.missed(&new.blocks) {
            faults.push(format!("{path}:{line}: {drift}, {FOLLOW}"));
        }
        for lost in lost(old, &moves, &new.blocks) {
            faults
                .push(format!("{path}: people wrote this, so put it back word for word:\n{lost}"));
        }
        // Alone, these leave the page stale. But a repair makes a new record, which would hide them.
        if !faults.is_empty() {
            let latest = moves.latest(&revised).into_iter();
            faults.extend(latest.map(|drift| format!("{path}: since you read it, {drift}")));
        }
        Ok(faults)
    }
}

/// People's blocks that are not among `blocks`. A link in one may follow what it cited.
fn lost<'p>(old: &Page<'p>, moves: &Moves<'_>, blocks: &[Block]) -> Vec<&'p str> {
    let is_kept_as = |was: &Block, is: &Block| {
        (&was.words, was.links.len()) == (&is.words, is.links.len())
            && was.links.iter().zip(&is.links).all(|((_, from), (_, to))| moves.allows(from, to))
    };
    let mut manual = old.manual_blocks();
    manual.retain(|was| !blocks.iter().any(|is| is_kept_as(was, is)));
    manual.into_iter().filter_map(|block| Some(old.document?.source(block))).collect()
}

impl Wiki<'_> {
    /// Each with how to speak of it.
    pub(crate) fn manual_parts_of_plan(&self) -> Vec<(Digest, String)> {
        let record = self.plans_record.as_ref();
        let is_written = |digest: &Digest| record.is_some_and(|it| it.written.contains(digest));
        self.plan.parts().filter(|(digest, _)| !is_written(digest)).collect()
    }

    /// Whether all that the plan gave a page is gone, and nothing in the page is people's.
    pub(crate) fn may_delete(&self, page: &Page<'_>) -> bool {
        page.document.is_some()
            && page.entry.is_some_and(|entry| self.files_of(entry).is_empty())
            && page.manual_blocks().is_empty()
    }
}
