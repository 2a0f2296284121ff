//! What waits for the user in all projects: its count, its list, and what can be done about each.

use std::time::{Duration, SystemTime};

use stell_proto::v1::{InboxItem, InboxKind, MergeResponse, Verdict};

use super::App;
use super::conversation::Entry;
use super::exchange::{Deed, Job, Lookup};
use super::menu::{Action, Menu, Row};
use crate::units::{self, counted};
use crate::words;

/// Reading the inbox runs git in each project, so a glance reads it no more often than this.
const FRESH: Duration = Duration::from_secs(10);

/// It is read at certain moments and not followed, so an idle screen keeps no supervisor up.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    pub(super) items: Vec<InboxItem>,
    asked: Option<SystemTime>,
}

impl App {
    /// But for this session's own questions and branch, which the conversation shows.
    pub(crate) fn inbox_count(&self) -> usize {
        let own = self.link.session();
        self.inbox
            .items
            .iter()
            .filter(|item| session_of(item).is_none_or(|it| Some(it) != own))
            .count()
    }

    /// Not before the settings have come, since the first frame and the first message need those.
    pub(super) fn count_inbox(&mut self) {
        if self.setup.is_surveyed {
            self.inbox.asked = Some(self.now);
            self.start(Job::CountInbox);
        }
    }

    pub(super) fn glance_at_inbox(&mut self) {
        if self.inbox.asked.is_none_or(|asked| units::between(asked, self.now) >= FRESH) {
            self.count_inbox();
        }
    }

    pub(super) fn inbox_row(&self, item: &InboxItem) -> Row {
        let (kind, action) = match (item.kind(), &item.question) {
            // Its session shows the whole command or diff, and takes the answer.
            (_, Some(question)) => ("Question", Action::Visit(question.top.clone())),
            (InboxKind::Goal, _) => ("Goal", Action::Look(Lookup::Goal(item.id.clone()))),
            (InboxKind::Schedule, _) => {
                ("Schedule", Action::Look(Lookup::Schedule(item.id.clone())))
            }
            (InboxKind::Branch, _) => ("Branch", Action::Review(item.clone().into())),
            (InboxKind::Memory, _) => ("Memory", Action::Review(item.clone().into())),
            (InboxKind::Question | InboxKind::Unspecified, _) => ("Item", Action::Close),
        };
        let time = match item.deadline {
            Some(deadline) => format!("denied {}", units::until(deadline, self.now)),
            None => units::age(item.time, self.now),
        };
        let facts = [verdict(item).to_owned(), time, self.shown_path(&item.directory)];
        Row::with_facts(&format!("{kind}: {}", item.title), facts, action)
    }

    /// The harmless row is first, where a second Enter lands.
    pub(super) fn review(&mut self, item: InboxItem) {
        let back = Row::new("Not now", "back to the inbox", Action::Look(Lookup::Inbox));
        let InboxItem { id, directory, title, detail, .. } = item.clone();
        if item.kind() == InboxKind::Memory {
            let whose = match directory.as_str() {
                "" => "your own memory".to_owned(),
                project => format!("the memory of {}", self.shown_path(project)),
            };
            self.note(Entry::Listing(format!("Proposed for {whose}:"), vec![detail]));
            let accept = Deed::Accept { id: id.clone(), directory: directory.clone() };
            let rows = vec![
                back,
                Row::new("Accept it", "later sessions will know it", Action::Do(accept)),
                Row::new("Reject it", "", Action::Do(Deed::Reject { id, directory })),
            ];
            self.menu = Some(Menu::choice("Accept this change to the memory?", rows));
            return;
        }
        let check = Some(verdict(&item)).filter(|it| !it.is_empty());
        let mut body = vec![format!("Its work is committed on {detail}.")];
        body.extend(check.map(|verdict| format!("The verdict of its check is {verdict}.")));
        let target = format!("into your files in {}", self.shown_path(&directory));
        let rows = vec![
            back,
            Row::new("Show its changes", "", Action::Diff(item.into())),
            Row::new("Open its session", "", Action::Visit(id.clone())),
            Row::new("Merge it", target, Action::Do(Deed::Merge(id))),
        ];
        self.menu = Some(Menu { body, ..Menu::choice(title, rows) });
    }

    /// The choices are there again when the page is left.
    pub(super) fn show_branch(&mut self, item: InboxItem) {
        let (session, title) = (item.id.clone(), format!("Changes on {}", item.detail));
        self.review(item);
        self.start(Job::Diff { session, title });
    }

    pub(super) fn visit(&mut self, session: String) {
        if self.link.session() != Some(session.as_str()) {
            self.open(Some(session));
        }
    }

    pub(super) fn merged(&mut self, MergeResponse { session, paths, warnings }: MergeResponse) {
        warnings.into_iter().for_each(|warning| self.note(Entry::warning(warning)));
        self.done(match paths.len() {
            0 => "There was nothing to merge.".to_owned(),
            n => format!("Merged {}. `stell undo {session}` takes it back.", counted(n, "file")),
        });
    }
}

/// The top session that an item is about.
fn session_of(item: &InboxItem) -> Option<&str> {
    match &item.question {
        Some(question) => Some(question.top.as_str()),
        None => (item.kind() == InboxKind::Branch).then_some(item.id.as_str()),
    }
}

/// Empty for work that has had no check.
fn verdict(item: &InboxItem) -> &'static str {
    if item.verdict() == Verdict::Unknown { "" } else { words::verdict(item.verdict()) }
}
