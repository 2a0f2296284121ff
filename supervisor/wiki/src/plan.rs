//! `plan.toml`: which pages there are to be, and what each is made from.

use serde::Deserialize;
use stell_proto::Problem;

use crate::files::{Digest, composed};
use crate::settings::INDEX;

const VERSION: u32 = 1;
const MAX_PAGES: usize = 100;
/// With `.md` it is the id of a task.
const MAX_NAME_BYTES: usize = 60;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Plan {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    pub(crate) pages: Vec<Entry>,
    #[serde(skip)]
    comments: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) title: String,
    #[serde(default)]
    pub(crate) about: String,
    /// Files and folders, from the project's root.
    pub(crate) sources: Vec<String>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

impl Plan {
    pub(crate) fn parse(path: &str, text: &str) -> Result<Self, Problem> {
        let wrong = |cause: String| Problem::invalid(format!("{path}: {cause}"));
        let at_line = |error: toml::de::Error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Problem::invalid(format!("{path}:{line}: {}", error.message()))
        };
        let Versioned { version } = toml::from_str(text).map_err(at_line)?;
        if let Some(version) = version.filter(|version| *version > VERSION) {
            return Err(newer(path, version));
        }
        let mut plan: Self = toml::from_str(text).map_err(at_line)?;
        if plan.pages.len() > MAX_PAGES {
            return Err(wrong(format!("it has more than {MAX_PAGES} pages")));
        }
        for (place, Entry { name, .. }) in plan.pages.iter().enumerate() {
            if !is_name(name) {
                return Err(wrong(format!(
                    "{name:?} is no name for a page: use up to {MAX_NAME_BYTES} letters, digits, - and _, and not {INDEX}"
                )));
            } else if plan.pages[..place].iter().any(|it| it.name.eq_ignore_ascii_case(name)) {
                return Err(wrong(format!("two pages have the name {name:?}")));
            }
        }
        for source in plan.pages.iter_mut().flat_map(|entry| &mut entry.sources) {
            *source = source.trim_end_matches('/').trim_start_matches("./").to_owned();
        }
        // A `#` in a string is taken for one too, which does no harm: it has its entry's author.
        let comments = text.lines().filter_map(|line| Some(line[line.find('#')?..].trim_end()));
        plan.comments = comments.map(|it| composed(it).into_owned()).collect();
        Ok(plan)
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.pages.iter().find(|entry| entry.name == name)
    }

    /// All that has one author, and how to speak of each.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Digest, String)> {
        let entries = self.pages.iter().map(|it| (it.digest(), format!("the entry {:?}", it.name)));
        let comments =
            self.comments.iter().map(|it| (Digest::of(it), format!("the comment {it:?}")));
        entries.chain(comments)
    }
}

impl Entry {
    pub(crate) fn digest(&self) -> Digest {
        let Self { name, title, about, sources } = self;
        Digest::of(&composed(&format!("{name}\n{title}\n{about}\n{}", sources.join("\n"))))
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
        && !name.eq_ignore_ascii_case(INDEX)
}

pub(crate) fn newer(path: &str, version: u32) -> Problem {
    Problem::failed(format!("{path} has format version {version}, from a newer stell"))
        .hint("upgrade stell; the wiki has not been changed")
}
