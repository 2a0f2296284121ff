//! The list under the input: commands after `/`, files after `@`, or earlier messages.

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};
use stell_proto::v1::Command;

const MAX_FILES: usize = 50;

/// What there is to complete.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub(crate) commands: Vec<Command>,
    pub(crate) files: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Completion {
    pub(crate) subject: Subject,
    pub(crate) offers: Vec<Offer>,
    pub(crate) selected: usize,
    /// How many bytes before the cursor an offer replaces.
    pub(super) length: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Command,
    File,
    History,
}

#[derive(Debug)]
pub(crate) struct Offer {
    pub(crate) text: String,
    pub(crate) detail: String,
}

impl Completion {
    /// For the word that `typed` ends in, if that is of a kind to complete.
    pub(super) fn of_word(typed: &str, sources: &Sources) -> Option<Self> {
        let word = typed.rsplit(char::is_whitespace).next()?;
        let (subject, offers) = match word.split_at_checked(1)? {
            ("/", name) if word == typed && !name.contains('/') => {
                (Subject::Command, commands(name, &sources.commands))
            }
            ("@", query) => (Subject::File, files(query, &sources.files)),
            _ => return None,
        };
        Some(Self { subject, offers, selected: 0, length: word.len() })
    }

    pub(super) fn of_history(messages: Vec<String>) -> Self {
        let offers = messages.into_iter().map(|text| Offer { text, detail: String::new() });
        Self { subject: Subject::History, offers: offers.collect(), selected: 0, length: 0 }
    }

    pub(crate) fn is_search(&self) -> bool {
        self.subject == Subject::History
    }
}

/// Enter runs the first, so a slip must not match: only names that hold what was typed are offered.
fn commands(typed: &str, commands: &[Command]) -> Vec<Offer> {
    let mut found: Vec<_> = commands.iter().filter(|it| it.name.contains(typed)).collect();
    found.sort_by_key(|it| (it.name != typed, !it.name.starts_with(typed), &it.name));
    let offer = |command: &Command| Offer {
        text: format!("/{}", command.name),
        detail: format!("{} {}", command.description, command.argument_hint),
    };
    found.into_iter().map(offer).collect()
}

fn files(query: &str, files: &[String]) -> Vec<Offer> {
    let offer = |path: &String| Offer {
        text: if path.contains(' ') { format!("@\"{path}\"") } else { format!("@{path}") },
        detail: String::new(),
    };
    fuzzy(query, files).into_iter().take(MAX_FILES).map(offer).collect()
}

/// The items that hold the query's letters in order: the best first, and equals as they came.
pub(crate) fn fuzzy<T: AsRef<str>>(query: &str, items: impl IntoIterator<Item = T>) -> Vec<T> {
    let pattern = Pattern::parse(query, CaseMatching::Smart, Normalization::Smart);
    let found = pattern.match_list(items, &mut Matcher::new(Config::DEFAULT.match_paths()));
    found.into_iter().map(|(item, _)| item).collect()
}
