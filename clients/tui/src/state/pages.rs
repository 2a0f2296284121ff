//! What fills the whole screen: the graph of agents, one agent's conversation, or a diff.

use stell_proto::Problem;

use super::App;
use super::conversation::{AgentId, Branch, Standing, Tree};
use super::exchange::{Job, Words};
use super::input::{Editor, Key};
use super::scroll::Scroll;
use crate::text::{Shape, clean};
use crate::view;

const FILE_START: &str = "diff --git ";

#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) content: Content,
    /// The one that is selected or read, which the keys act on.
    pub(crate) agent: AgentId,
    pub(crate) scroll: Scroll,
    pub(crate) prompt: Option<Prompt>,
}

#[derive(Debug)]
pub(crate) enum Content {
    Graph(Filter),
    Reader,
    Diff { title: String, files: usize, lines: Vec<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filter {
    All,
    AtWork,
    /// Those that ask, or have failed.
    Attention,
}

/// What the last line of a page asks for.
#[derive(Debug)]
pub(crate) enum Prompt {
    Message(Editor),
    /// A second `x`.
    Cancel,
}

impl Filter {
    pub(crate) fn outline(self, tree: &Tree) -> Vec<Branch> {
        tree.outline(|id| match self {
            Self::All => true,
            Self::AtWork => matches!(tree.standing(id), Standing::Working | Standing::Asking),
            Self::Attention => matches!(tree.standing(id), Standing::Asking | Standing::Failed),
        })
    }

    fn next(self) -> Self {
        match self {
            Self::All => Self::AtWork,
            Self::AtWork => Self::Attention,
            Self::Attention => Self::All,
        }
    }
}

impl Page {
    pub(super) fn reader(agent: AgentId) -> Self {
        Self { content: Content::Reader, agent, scroll: Scroll::End, prompt: None }
    }

    pub(super) fn diff(title: String, patch: &str) -> Self {
        let files = patch.lines().filter(|line| line.starts_with(FILE_START)).count();
        let content = Content::Diff { title, files, lines: readable(patch) };
        Self { content, scroll: Scroll::START, ..Self::reader(AgentId::TOP) }
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(Prompt::Message(editor)) = &mut self.prompt {
            editor.insert(&clean(&text.replace('\r', "\n"), Shape::Block));
        }
    }
}

impl App {
    pub(super) fn show_agents(&mut self) {
        let Some(first) = self.tree.recent().next().or(self.tree.subagents().next()) else {
            return self.flash("This session has no subagents yet.");
        };
        self.pages.push(Page { content: Content::Graph(Filter::All), ..Page::reader(first) });
    }

    pub(super) fn show_diff(&mut self, agent: AgentId) {
        let title = format!("Changes by {}", self.tree[agent].name);
        match self.tree[agent].session.clone() {
            Some(session) => self.start(Job::Diff { session, title }),
            None => self.flash("No file has changed."),
        }
    }

    pub(super) fn page_key(&mut self, key: Key) {
        let Some(mut page) = self.pages.pop() else { return };
        let (agent, is_graph) = (page.agent, matches!(page.content, Content::Graph(_)));
        let mut next = None;
        match (page.prompt.take(), key) {
            (Some(_), Key::Esc | Key::Ctrl('c')) => {}
            (Some(Prompt::Message(editor)), Key::Enter) => self.tell(agent, editor.text().trim()),
            (Some(Prompt::Message(mut editor)), _) => {
                editor.key(key);
                page.prompt = Some(Prompt::Message(editor));
            }
            (Some(Prompt::Cancel), Key::Char('x')) => {
                if let Some(session) = self.tree[agent].session.clone() {
                    self.start(Job::Cancel(session));
                }
            }
            (_, Key::Esc | Key::Left | Key::Char('q')) => return,
            (_, Key::Ctrl('c' | 'o' | 't')) => return self.pages.clear(),
            _ if matches!(page.content, Content::Diff { .. }) => self.scroll(&mut page, key),
            (_, Key::Char('m' | 'x')) if self.tree[agent].session.is_none() => {
                self.flash("It has not started.");
            }
            (_, Key::Char('x')) if !self.tree[agent].is_active() => self.flash("It has ended."),
            (_, Key::Char('x')) => page.prompt = Some(Prompt::Cancel),
            (_, Key::Char('m')) => page.prompt = Some(Prompt::Message(Editor::default())),
            (_, Key::Char('d')) => self.show_diff(agent),
            (_, Key::Enter | Key::Right) if is_graph => next = Some(Page::reader(agent)),
            _ if is_graph => self.select(&mut page, key),
            _ => self.scroll(&mut page, key),
        }
        self.pages.push(page);
        self.pages.extend(next);
    }

    /// An agent stays listed while it is selected, so that a key never acts on another than it shows.
    pub(crate) fn graph(&self, page: &Page) -> Vec<Branch> {
        let Content::Graph(filter) = page.content else { return Vec::new() };
        let wanted = Vec::from_iter(filter.outline(&self.tree).into_iter().map(|it| it.id));
        self.tree.outline(|id| id == page.agent || wanted.contains(&id))
    }

    fn select(&self, page: &mut Page, key: Key) {
        if let (Content::Graph(filter), Key::Tab) = (&mut page.content, key) {
            *filter = filter.next();
            page.agent = filter.outline(&self.tree).get(1).map_or(AgentId::TOP, |it| it.id);
            return;
        }
        let rows = self.graph(page);
        let place = rows.iter().position(|row| row.id == page.agent).unwrap_or_default();
        let place = match motion(key) {
            Key::Home => 0,
            Key::End => rows.len() - 1,
            key => key.moves(place, rows.len(), self.size.height / 2).unwrap_or(place),
        };
        page.agent = rows[place].id;
    }

    fn scroll(&self, page: &mut Page, key: Key) {
        let document = view::page::document(self, page);
        let (from, screen) = (page.scroll, document.height.saturating_sub(1).max(1));
        let scroll = match motion(key) {
            Key::Up => document.up(from, 1),
            Key::Down => document.down(from, 1),
            Key::PageUp => document.up(from, screen),
            Key::PageDown => document.down(from, screen),
            Key::Home => Scroll::START,
            Key::End => Scroll::End,
            _ => from,
        };
        drop(document);
        page.scroll = scroll;
    }

    fn tell(&mut self, agent: AgentId, text: &str) {
        let Some(session) = self.tree[agent].session.clone().filter(|_| !text.is_empty()) else {
            return;
        };
        if agent == AgentId::TOP {
            self.outbox.messages.push_back(text.to_owned());
        } else {
            let words = Words { overrides: Default::default(), ..self.words(text) };
            self.start(Job::Tell { session, words });
        }
        self.flash(format!("{} reads that at its next step.", self.tree[agent].name));
    }

    /// The words come back to where they were typed, or else to the composer.
    pub(super) fn not_told(&mut self, text: &str, problem: &Problem) {
        self.flash(&problem.message);
        match self.pages.last_mut().filter(|page| page.prompt.is_none()) {
            Some(page) => {
                page.prompt = Some(Prompt::Message(Editor::default()));
                page.paste(text);
            }
            None => self.give_back(text),
        }
    }
}

/// A git patch with one heading for each file, and without what only git needs.
fn readable(patch: &str) -> Vec<String> {
    let (mut lines, mut in_heading) = (Vec::new(), false);
    for line in patch.lines() {
        if let Some(names) = line.strip_prefix(FILE_START) {
            let same =
                names.split_once(" b/").filter(|(old, new)| old.strip_prefix("a/") == Some(new));
            lines.extend((!lines.is_empty()).then(String::new));
            lines.push(format!("▌ {}", same.map_or(names, |(_, name)| name)));
            in_heading = true;
            continue;
        }
        in_heading &= !line.starts_with("@@");
        let is_plumbing = ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start));
        lines.extend((!(in_heading && is_plumbing)).then(|| line.to_owned()));
    }
    lines
}

/// The keys of `less` and `vi` move too.
fn motion(key: Key) -> Key {
    match key {
        Key::Char('k') => Key::Up,
        Key::Char('j') => Key::Down,
        Key::Char('b') => Key::PageUp,
        Key::Char(' ') => Key::PageDown,
        Key::Char('g') => Key::Home,
        Key::Char('G') => Key::End,
        other => other,
    }
}
