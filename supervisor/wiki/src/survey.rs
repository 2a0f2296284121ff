//! Where each page stands, as the API tells it.

use std::collections::BTreeSet;

use stell_proto::Problem;
use stell_proto::v1::{
    ListWikiPagesResponse, ReadWikiPageResponse, WikiCitation, WikiPage, WikiPageState,
};

use crate::link::{Lines, Spot, Target};
use crate::wiki::{Page, Wiki};

const MAX_UNCOVERED: usize = 1_000;
const MAX_CITATIONS: usize = 200;
const CITATION_BYTES: usize = 8 << 10;

impl Wiki<'_> {
    pub fn list(&self) -> ListWikiPagesResponse {
        ListWikiPagesResponse {
            folder: self.folder.to_string(),
            pages: self.pages().iter().map(|page| self.describe(page)).collect(),
            uncovered: self.uncovered().into_iter().take(MAX_UNCOVERED).map(Into::into).collect(),
        }
    }

    pub fn read(&self, name: &str) -> Result<ReadWikiPageResponse, Problem> {
        let page = self.page(name);
        let document = page.document.ok_or_else(|| {
            Problem::not_found(format!("{} has no page {name:?}", self.folder))
                .hint("`stell wiki list` names the pages")
        })?;
        let mut seen = BTreeSet::new();
        let links = document.blocks.iter().flat_map(|block| &block.links).map(|(_, link)| link);
        let citations = links.filter(|link| seen.insert(*link)).filter_map(|link| {
            let spot = self.files.respell(Target::of(link, &page.path).spot()?);
            let is_page = self.folder.name_of(&spot.path).is_some();
            (!is_page && self.files.exists(&spot.path)).then(|| self.citation(link, spot))
        });
        let citations = citations.take(MAX_CITATIONS).collect();
        Ok(ReadWikiPageResponse {
            page: Some(self.describe(&page)),
            text: document.text.clone(),
            citations,
        })
    }

    fn citation(&self, link: &str, spot: Spot) -> WikiCitation {
        let shown = spot.lines().unwrap_or(Lines { first: 1, last: u32::MAX });
        let text = self.files.excerpt(&spot.path, shown).filter(|text| !text.contains('\0'));
        let mut text = text.unwrap_or_default();
        text.truncate(text.floor_char_boundary(CITATION_BYTES));
        let (first_line, last_line) = spot.lines().map_or((0, 0), |it| (it.first, it.last));
        WikiCitation { link: link.to_owned(), path: spot.path, first_line, last_line, text }
    }

    pub(crate) fn describe(&self, page: &Page<'_>) -> WikiPage {
        let changes = page.document.map(|_| self.why_stale(page)).unwrap_or_default();
        let state = match (page.entry, page.document, page.record) {
            (Some(_), Some(_), _) if changes.is_empty() => WikiPageState::Current,
            (Some(_), Some(_), _) => WikiPageState::Stale,
            (_, None, None) => WikiPageState::Missing,
            (_, None, Some(_)) => WikiPageState::Deleted,
            (None, Some(_), Some(_)) => WikiPageState::Dropped,
            (None, Some(_), None) => WikiPageState::Manual,
        };
        let is_generated = page.document.and(page.record).is_some();
        WikiPage {
            name: page.name.to_owned(),
            path: page.path.clone(),
            title: page.title().to_owned(),
            about: page.entry.map(|entry| entry.about.clone()).unwrap_or_default(),
            state: state.into(),
            edited: is_generated
                && !(page.manual_blocks().is_empty() && page.struck_out().is_empty()),
            changes,
            faults: self.faults(page),
        }
    }

    fn why_stale(&self, page: &Page<'_>) -> Vec<String> {
        let Some(entry) = page.entry else { return Vec::new() };
        let of_plan = match page.record {
            Some(record) if record.entries == BTreeSet::from([entry.digest()]) => None,
            Some(_) => Some("its entry in the plan has changed".to_owned()),
            None => Some("it is new to the plan".to_owned()),
        };
        let changes = self.changes(page).into_iter();
        of_plan
            .into_iter()
            .chain(changes.map(|(path, change)| format!("{path} {change}")))
            .collect()
    }
}
