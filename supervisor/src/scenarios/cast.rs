//! Names that stay the same from run to run: for agents, and for the ids and folders in texts.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use stell_proto::SessionId;

use crate::paths::text;
use crate::session::Session;
use crate::setup::Project;

static ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\b)[0-9a-f]{12}(?-u:\b)"));
static MARK: LazyLock<Regex> = LazyLock::new(|| pattern("<stell:([^<>]+)>"));

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern is valid")
}

/// `main`, or the ids of the tasks that lead to it. The second to have an id is `ID#2`.
pub(super) fn name_of(session: &Session) -> String {
    let Some(parent) = &session.parent else { return "main".to_owned() };
    let id = session.created().name;
    let earlier = parent.read(|state| {
        let before = state.children.iter().take_while(|(child, _)| child != session.id.as_str());
        before.filter(|(_, task)| *task == id).count()
    });
    match earlier {
        0 => format!("{}/{id}", name_of(parent)),
        _ => format!("{}/{id}#{}", name_of(parent), earlier + 1),
    }
}

/// The ids and folders of one run.
#[derive(Debug)]
pub(super) struct Cast {
    /// Each with its mark. Of two with one mark, the first is what that stands for.
    folders: Vec<(String, &'static str)>,
    sessions: HashMap<String, Arc<Session>>,
    names: HashMap<String, String>,
}

impl Cast {
    pub(super) fn new(project: &Project, user_home: &Path, workspace: &Path) -> Self {
        let folders = [
            (workspace, "workspace"),
            (project.location.root.as_path(), "workspace"),
            (project.home.path(), "home"),
            (user_home, "user"),
        ];
        let folders = folders.into_iter().filter(|(folder, _)| folder.parent().is_some());
        let folders = folders.map(|(folder, mark)| (text(folder), mark)).collect();
        Self { folders, sessions: HashMap::new(), names: HashMap::new() }
    }

    pub(super) fn add(&mut self, session: &Arc<Session>) {
        let name = name_of(session);
        self.names.insert(session.id.to_string(), name.clone());
        self.sessions.insert(name, session.clone());
    }

    pub(super) fn named(&self, name: &str) -> Option<&Arc<Session>> {
        self.sessions.get(name)
    }

    pub(super) fn with_id(&self, id: &SessionId) -> Option<&Arc<Session>> {
        self.named(self.names.get(id.as_str())?)
    }

    /// Puts marks in place of this run's ids and folders.
    pub(super) fn generalise(&self, text: &str) -> String {
        let (mut folders, mut text) = (Vec::from_iter(&self.folders), text.to_owned());
        folders.sort_by_key(|(folder, _)| Reverse(folder.len()));
        for (folder, mark) in folders {
            let mut pieces = text.split(folder);
            let mut marked = pieces.next().unwrap_or_default().to_owned();
            for rest in pieces {
                match rest.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c)) {
                    true => marked.extend([folder.as_str(), rest]),
                    false => marked.extend(["<stell:", mark, ">", rest]),
                }
            }
            text = marked;
        }
        let mark = |id: &Captures<'_>| {
            self.names.get(&id[0]).map_or_else(|| id[0].to_owned(), |it| format!("<stell:{it}>"))
        };
        ID.replace_all(&text, mark).into()
    }

    /// The reverse.
    pub(super) fn particularise(&self, text: &str) -> String {
        let meaning = |mark: &Captures<'_>| {
            let folder = self.folders.iter().find(|(_, it)| **it == mark[1]).map(|it| &*it.0);
            let id = self.named(&mark[1]).map(|session| session.id.as_str());
            folder.or(id).unwrap_or(&mark[0]).to_owned()
        };
        MARK.replace_all(text, meaning).into()
    }
}
