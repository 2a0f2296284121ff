//! The wiki's plan, pages and records, read from the project's files.

use std::collections::{BTreeMap, BTreeSet};

use stell_proto::Problem;

use crate::document::{Block, Document};
use crate::files::{Digest, Files, steps_to};
use crate::plan::{Entry, Plan};
use crate::record::Record;
use crate::settings::{Folder, INDEX};

const MAX_PAGES: usize = 2_000;

#[derive(Debug)]
pub struct Wiki<'a> {
    pub(crate) files: &'a Files<'a>,
    pub(crate) folder: &'a Folder,
    pub(crate) plan: Plan,
    pub(crate) plans_record: Option<Record>,
    /// By name. The index is among them.
    pub(crate) documents: BTreeMap<&'a str, Document>,
    pub(crate) records: BTreeMap<&'a str, Record>,
}

/// All that is known under one name. Any part may be lacking.
#[derive(Debug)]
pub(crate) struct Page<'a> {
    pub(crate) name: &'a str,
    pub(crate) path: String,
    pub(crate) entry: Option<&'a Entry>,
    pub(crate) document: Option<&'a Document>,
    pub(crate) record: Option<&'a Record>,
}

impl<'a> Wiki<'a> {
    /// A project with no wiki has an empty one.
    pub fn open(files: &'a Files<'a>, folder: &'a Folder) -> Result<Self, Problem> {
        if let Some(file) = steps_to(folder.as_str()).find(|step| files.is_file(step)) {
            return Err(Problem::failed(format!("{file} is a file, a link or another repository"))
                .hint("set wiki.folder to a folder of this project"));
        }
        let path = folder.plan();
        let plan = files.text(&path).map(|text| Plan::parse(&path, &text)).transpose()?;
        let plans_record = Record::read(files, &folder.record_of(&path))?;
        let (mut documents, mut records) = (BTreeMap::new(), BTreeMap::new());
        for path in files.at(folder.as_str()) {
            if let Some(name) = folder.recorded_in(path) {
                records.extend(Record::read(files, path)?.map(|record| (name, record)));
            } else if let Some(name) = folder.name_of(path) {
                documents.extend(files.text(path).map(|text| (name, Document::parse(&text))));
            }
            if documents.len() > MAX_PAGES {
                return Err(Problem::failed(format!("{folder} has more than {MAX_PAGES} pages"))
                    .hint("set wiki.folder to a folder that holds only the wiki"));
            }
        }
        Ok(Self { files, folder, plan: plan.unwrap_or_default(), plans_record, documents, records })
    }

    /// Fails unless there is a plan, without which every page would count as dropped from it.
    pub fn require_plan(&self) -> Result<(), Problem> {
        match self.plan.pages.is_empty() {
            true => Err(Problem::failed(format!("no page is planned in {}", self.folder.plan()))
                .hint("`stell wiki build` plans the wiki and writes it")),
            false => Ok(()),
        }
    }

    pub(crate) fn page<'s>(&'s self, name: &'s str) -> Page<'s> {
        Page {
            name,
            path: self.folder.page(name),
            entry: self.plan.entry(name),
            document: self.documents.get(name),
            record: self.records.get(name),
        }
    }

    /// In the order of the plan, and then the others, but for the index.
    pub(crate) fn pages(&self) -> Vec<Page<'_>> {
        let planned = self.plan.pages.iter().map(|entry| entry.name.as_str());
        let others = self.documents.keys().copied();
        let others = others.filter(|name| *name != INDEX && self.plan.entry(name).is_none());
        planned.chain(others).map(|name| self.page(name)).collect()
    }
}

impl<'a> Page<'a> {
    pub(crate) fn title(&self) -> &'a str {
        let planned = self.entry.map(|entry| entry.title.as_str());
        self.document.and_then(Document::title).or(planned).unwrap_or(self.name)
    }

    pub(crate) fn is_unwritten(&self) -> bool {
        self.entry.is_some() && self.document.is_none() && self.record.is_none()
    }

    pub(crate) fn blocks(&self) -> &'a [Block] {
        self.document.map(|document| document.blocks.as_slice()).unwrap_or_default()
    }

    /// Whether people have written or changed this block.
    pub(crate) fn is_manual(&self, block: &Block) -> bool {
        !self.record.is_some_and(|record| record.written.contains(&block.digest()))
    }

    pub(crate) fn manual_blocks(&self) -> Vec<&'a Block> {
        self.blocks().iter().filter(|block| self.is_manual(block)).collect()
    }

    /// The blocks that an agent wrote, and that people have changed or removed.
    pub(crate) fn struck_out(&self) -> BTreeSet<Digest> {
        let present: BTreeSet<_> = self.blocks().iter().map(Block::digest).collect();
        self.record.map(|record| &record.written - &present).unwrap_or_default()
    }
}
