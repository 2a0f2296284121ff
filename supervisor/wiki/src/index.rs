//! What stell writes itself: the list of pages, and the removal of those that the plan has dropped.

use crate::document::{Block, Document};
use crate::files::Digest;
use crate::link;
use crate::wiki::{Page, Wiki};

const BEGIN: &str =
    "<!-- stell rewrites this list from plan.toml and the pages. Write above or below it. -->";
const END: &str = "<!-- End of stell's list. -->";

/// What is to be at a path.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub path: String,
    pub text: Option<String>,
}

impl Wiki<'_> {
    /// A dropped page in which people have written loses only its record, and so becomes theirs.
    pub fn tidy(&self) -> Vec<Edit> {
        let dropped = self.records.keys().map(|name| self.page(name));
        let mut edits = Vec::new();
        for page in dropped.filter(|page| page.entry.is_none()) {
            edits.push(Edit { path: self.folder.record_of(&page.path), text: None });
            edits.extend(is_spare(&page).then_some(Edit { path: page.path, text: None }));
        }
        edits.extend(self.index());
        edits
    }

    /// `None` if it is as it should be, or is no text that could be kept.
    fn index(&self) -> Option<Edit> {
        let (path, mut pages) = (self.folder.index(), self.pages());
        pages.retain(|page| page.document.is_some() && !is_spare(page));
        let old = match self.files.exists(&path) {
            true => String::from_utf8(self.files.bytes(&path)?).ok()?,
            false if pages.is_empty() => return None,
            false => "# Wiki\n".to_owned(),
        };
        let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let items: String = pages.iter().map(item).collect();
        let list = format!("{BEGIN}\n\n{items}\n{END}").replace('\n', ending);
        let around = old.rsplit_once(END).and_then(|(rest, after)| {
            let (before, inside) = rest.rsplit_once(BEGIN)?;
            (!inside.contains(END)).then_some((before, inside, after))
        });
        let new = match around {
            // A formatter may have written it otherwise, and would do so again.
            Some((_, inside, _)) if digests(inside) == digests(&items) => return None,
            Some((before, _, after)) => format!("{before}{list}{after}"),
            None => format!("{}{ending}{ending}{list}{ending}", old.trim_end()),
        };
        Some(Edit { path, text: Some(new) })
    }
}

fn digests(text: &str) -> Vec<Digest> {
    Document::parse(text).blocks.iter().map(Block::digest).collect()
}

/// Whether it is to be removed.
fn is_spare(page: &Page<'_>) -> bool {
    page.entry.is_none()
        && page.record.and(page.document).is_some()
        && page.manual_blocks().is_empty()
}

fn item(page: &Page<'_>) -> String {
    let about = page.entry.map(|entry| plain(&entry.about)).filter(|about| !about.is_empty());
    let about = about.map(|about| format!(": {about}")).unwrap_or_default();
    format!("- [{}]({}.md){about}\n", plain(page.title()), link::encode(page.name))
}

/// On one line, and with no link or HTML in it.
fn plain(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('<', "&lt;")
}
