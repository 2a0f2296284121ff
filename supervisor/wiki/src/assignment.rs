//! What there is to write, in the words that an agent is given.

use stell_proto::v1::{WikiPage, WikiPageState};

use crate::link;
use crate::plan::Entry;
use crate::settings::PLAN;
use crate::wiki::{Page, Wiki};

/// In one list of a prompt.
const MAX_ITEMS: usize = 100;

/// One file for one agent to write.
#[derive(Debug)]
pub struct Assignment {
    /// Its name in the wiki's folder.
    pub file: String,
    pub path: String,
    pub prompt: String,
}

impl Wiki<'_> {
    /// `focus` is what the user wants of the wiki, and may be empty.
    pub fn planning(&self, focus: &str) -> Assignment {
        let path = self.folder.plan();
        let has_plan = !self.plan.pages.is_empty();
        let manual =
            self.pages().into_iter().filter(|it| it.entry.is_none() && it.record.is_none());
        let peoples = self.manual_parts_of_plan().into_iter().map(|(_, part)| part);
        let parts = [
            format!("Plan the wiki in {path}\n\n{}", include_str!("prompts/plan.md")),
            if has_plan { include_str!("prompts/replan.md").to_owned() } else { String::new() },
            list("People wrote these parts of the plan. Keep them as they are", peoples),
            list("Files that have come since the last plan", self.uncovered()),
            list("People keep these pages, so plan none like them", manual.map(|it| it.path)),
            if focus.is_empty() {
                String::new()
            } else {
                format!("The user asks for this:\n{focus}")
            },
        ];
        Assignment { file: PLAN.to_owned(), path, prompt: join(&parts) }
    }

    /// The pages that are missing, stale or faulty, or with `all` every one that has not been deleted.
    pub fn assignments(&self, all: bool) -> Vec<Assignment> {
        let assign = |entry: &Entry| {
            let page = self.page(&entry.name);
            let standing = self.describe(&page);
            let is_due = match standing.state() {
                WikiPageState::Deleted => false,
                WikiPageState::Current => all || standing.faults.iter().any(|fault| !fault.manual),
                _ => true,
            };
            is_due.then(|| Assignment {
                file: format!("{}.md", entry.name),
                prompt: self.prompt(entry, &page, &standing),
                path: page.path.clone(),
            })
        };
        self.plan.pages.iter().filter_map(assign).collect()
    }

    fn prompt(&self, entry: &Entry, page: &Page<'_>, standing: &WikiPage) -> String {
        let (Entry { title, about, sources, .. }, path) = (entry, &page.path);
        let is_linkable = |it: &Page<'_>| it.document.is_some() || it.is_unwritten();
        let others = self.pages().into_iter().filter(|it| it.name != page.name && is_linkable(it));
        let other = |it: Page<'_>| {
            let about = it.entry.map_or("", |entry| entry.about.as_str());
            format!("{}.md: {}. {about}", link::encode(it.name), it.title())
        };
        let mut parts = vec![
            format!("Write the wiki page {path}\n\nIts title: {title}\nWhat it is about: {about}"),
            list("Its sources", sources),
            include_str!("prompts/page.md").replace("ROOT/", &link::way_up(path)),
            list("The other pages, some of which are being written now", others.map(other)),
        ];
        if let Some(document) = page.document {
            let faults =
                standing.faults.iter().map(|it| format!("line {}: {}", it.line, it.message));
            let manual = page
                .manual_blocks()
                .into_iter()
                .map(|block| format!("line {}: {}", block.line, opening(document.source(block))));
            parts.extend([
                include_str!("prompts/revise.md").to_owned(),
                list("Since it was written", &standing.changes),
                list("Lines that it cites", self.drifts(page).iter().map(ToString::to_string)),
                list("Its faults", faults),
                list(include_str!("prompts/manual.md").trim_end(), manual),
            ]);
            if self.may_delete(page) {
                parts.push(include_str!("prompts/orphan.md").to_owned());
            }
        }
        join(&parts)
    }
}

/// Enough of a block to find it by.
pub(crate) fn opening(source: &str) -> String {
    let line = source.lines().next().unwrap_or_default();
    let start = &line[..line.floor_char_boundary(80)];
    format!("{start}{}", if start.len() < source.len() { "…" } else { "" })
}

/// Nothing, if there are no items.
fn list(heading: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items = items.into_iter();
    let line = |item: &str| format!("\n- {}", item.trim_end());
    let lines: String = items.by_ref().take(MAX_ITEMS).map(|item| line(item.as_ref())).collect();
    match items.count() {
        _ if lines.is_empty() => lines,
        0 => format!("{heading}:{lines}"),
        more => format!("{heading}:{lines}\n- and {more} more"),
    }
}

fn join(parts: &[String]) -> String {
    let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}
