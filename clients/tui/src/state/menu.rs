//! A list to pick from, in place of the composer.

use stell_proto::v1::{InboxItem, Mode};

use super::App;
use super::exchange::{Deed, Effect, Job, Lookup, Parting, Restore};
use super::input::{Editor, Key, fuzzy};
use crate::text::{Shape, clean, head};

const PAGE: usize = 8;
/// How much of a prompt or a report a row keeps.
const ROW_COLUMNS: usize = 200;

#[derive(Debug)]
pub(crate) struct Menu {
    pub(crate) kind: Kind,
    pub(crate) title: String,
    /// Lines under the title.
    pub(crate) body: Vec<String>,
    pub(super) rows: Vec<Row>,
    /// Counts among the rows that are shown.
    pub(crate) selected: usize,
    pub(crate) editor: Editor,
    /// What is being done, while nothing can be picked.
    pub(crate) waiting: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Kind {
    /// A number selects, and any other text closes it.
    Choice,
    /// What is typed narrows the list, or is itself a model's name.
    Models,
    /// What is typed narrows the list by titles. `found` has it in their conversations.
    Sessions { found: Vec<Row> },
    /// What is typed is this provider's key.
    Key(String),
    /// What is typed narrows the list that this gives.
    Lookup(Lookup),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) label: String,
    pub(crate) detail: String,
    action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Close,
    Quit(Parting),
    Resume(String),
    Mode(Mode),
    Model(String),
    ChooseModel,
    SaveModel(String),
    AskKey(String),
    Trust(String),
    Restore(Restore),
    /// As `Resume`, unless that session is the one that is shown.
    Visit(String),
    Look(Lookup),
    /// Offers what can be done with a branch or a memory candidate.
    Review(Box<InboxItem>),
    Diff(Box<InboxItem>),
    /// Asks before this removal.
    Confirm(Deed),
    Do(Deed),
}

impl Row {
    pub(super) fn new(label: impl Into<String>, detail: impl Into<String>, action: Action) -> Self {
        Self { label: label.into(), detail: detail.into(), action }
    }

    /// Its detail is the facts that are not empty.
    pub(super) fn with_facts(label: &str, facts: [String; 3], action: Action) -> Self {
        let detail = Vec::from_iter(facts.into_iter().filter(|it| !it.is_empty())).join(" · ");
        Self::new(head(label, ROW_COLUMNS), head(&detail, ROW_COLUMNS), action)
    }
}

impl AsRef<str> for Row {
    fn as_ref(&self) -> &str {
        &self.label
    }
}

impl Menu {
    pub(super) fn new(kind: Kind, title: impl Into<String>) -> Self {
        let (body, rows, selected, editor, waiting) = Default::default();
        Self { kind, title: title.into(), body, rows, selected, editor, waiting }
    }

    pub(super) fn choice(title: impl Into<String>, rows: Vec<Row>) -> Self {
        Self { rows, ..Self::new(Kind::Choice, title) }
    }

    pub(crate) fn shown(&self) -> Vec<Row> {
        let typed = if self.kind == Kind::Choice { "" } else { self.editor.text().trim() };
        let mut rows: Vec<_> = fuzzy(typed, &self.rows).into_iter().cloned().collect();
        let more = match &self.kind {
            Kind::Models if typed.split_once('/').is_some_and(|(_, name)| !name.is_empty()) => {
                vec![Row::new(typed, "as typed", Action::Model(typed.to_owned()))]
            }
            Kind::Sessions { found } => {
                let is_named =
                    |row: &&Row| matches!(&row.action, Action::Resume(id) if id.starts_with(typed));
                self.rows.iter().filter(is_named).chain(found).cloned().collect()
            }
            _ => Vec::new(),
        };
        for row in more.into_iter().filter(|_| !typed.is_empty()) {
            if rows.iter().all(|shown| shown.action != row.action) {
                rows.push(row);
            }
        }
        rows
    }
}

impl App {
    pub(super) fn menu_key(&mut self, key: Key) {
        let Some(menu) = &mut self.menu else { return };
        let rows = menu.shown();
        if let Some(selected) = key.moves(menu.selected, rows.len(), PAGE) {
            menu.selected = selected;
            return;
        }
        match (key, &menu.kind) {
            (Key::Esc | Key::Ctrl('c'), _) => self.menu = None,
            (Key::Enter, _) if menu.waiting.is_some() => {}
            (Key::Enter, Kind::Key(provider)) => {
                let (provider, key) = (provider.clone(), menu.editor.text().to_owned());
                menu.waiting = Some("Storing the key".into());
                self.start(Job::StoreKey { provider, key });
            }
            (Key::Enter, _) => {
                if let Some(row) = rows.into_iter().nth(menu.selected) {
                    self.menu = None;
                    self.act(row.action);
                }
            }
            (Key::Char(_), Kind::Choice) if menu.waiting.is_some() => {}
            (Key::Char(letter), Kind::Choice) => {
                menu.editor.key(key);
                let place = letter.to_digit(10).and_then(|number| (number as usize).checked_sub(1));
                match place.filter(|&place| place < rows.len() && self.composer.is_empty()) {
                    Some(place) => menu.selected = place,
                    // These are words for the agent, and their Enter must choose nothing.
                    None => {
                        self.composer.paste(menu.editor.text());
                        self.menu = None;
                    }
                }
            }
            (Key::Newline, _) => {}
            _ => self.edit_menu(|editor| editor.key(key)),
        }
    }

    pub(super) fn paste_into_menu(&mut self, text: &str) {
        if self.menu.take_if(|menu| menu.kind == Kind::Choice && menu.waiting.is_none()).is_some() {
            return self.composer.paste(text);
        }
        self.edit_menu(|editor| editor.insert(&clean(text, Shape::Line)));
    }

    fn edit_menu(&mut self, edit: impl FnOnce(&mut Editor)) {
        let Some(menu) = self.menu.as_mut().filter(|menu| menu.kind != Kind::Choice) else {
            return;
        };
        let before = menu.editor.text().to_owned();
        edit(&mut menu.editor);
        let query = menu.editor.text().to_owned();
        if query == before {
            return;
        }
        menu.selected = 0;
        if let Kind::Sessions { found } = &mut menu.kind {
            found.clear();
            self.start(Job::ListSessions(query));
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Close => {}
            Action::Quit(parting) => self.effects.push(Effect::Quit(parting)),
            Action::Resume(session) => self.open(Some(session)),
            Action::Mode(mode) => self.set_mode(mode),
            Action::Model(model) => self.set_model(model),
            Action::ChooseModel => self.choose_model(),
            Action::SaveModel(model) => self.save_model(model),
            Action::AskKey(provider) => self.ask_key(provider),
            Action::Trust(digest) => self.trust(digest),
            Action::Restore(restore) => self.restore(restore),
            Action::Visit(session) => self.visit(session),
            Action::Look(lookup) => self.look(lookup),
            Action::Review(item) => self.review(*item),
            Action::Diff(item) => self.show_branch(*item),
            Action::Confirm(removal) => self.confirm_removal(removal),
            Action::Do(deed) => self.start(Job::Do(deed)),
        }
    }
}
