//! What is known of a browser: its tabs, what the agent has yet to hear, and who watches.

use std::collections::HashMap;
use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::dom::BackendNodeId;
use chromiumoxide_cdp::cdp::browser_protocol::target::{SessionId, TargetId, TargetInfo};
use stell_proto::v1::BrowserDialog;
use tokio::time::Instant;

use crate::console::Console;
use crate::downloads::Downloads;
use crate::{Error, shorten};

const MAX_NEWS: usize = 20;
/// For one document. Past this, its references begin anew.
const MAX_REFERENCES: usize = 200_000;

#[derive(Debug, Default)]
pub(crate) struct State {
    /// The last is in front.
    pub(crate) tabs: Vec<Tab>,
    pub(crate) tabs_opened: u32,
    references_given: u32,
    pub(crate) size: Size,
    pub(crate) console: Console,
    /// What has happened since the agent's last call.
    pub(crate) news: Vec<String>,
    /// During a call that accepts dialogs, what it types into a prompt.
    pub(crate) consent: Option<String>,
    pub(crate) downloads: Downloads,
    pub(crate) watchers: usize,
    /// The tab that sends pictures, and its latest.
    pub(crate) filmed: Option<SessionId>,
    pub(crate) picture: Option<Arc<[u8]>>,
    pub(crate) hold: Option<Hold>,
    pub(crate) has_ended: bool,
}

#[derive(Debug)]
pub(crate) struct Tab {
    pub(crate) number: u32,
    pub(crate) session: SessionId,
    pub(crate) target: TargetId,
    pub(crate) url: String,
    pub(crate) title: String,
    pub(crate) load: Load,
    /// The numbers by which the agent knows the document's nodes. None is ever used twice.
    references: HashMap<i64, u32>,
    /// The outline as the agent last saw it.
    pub(crate) seen: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Load {
    /// Until the server answers, the browser holds back commands for the page.
    Requested,
    Arriving,
    Done,
}

/// Of every tab, in CSS pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub(crate) width: u32,
    pub(crate) height: u32,
}

/// A user's control of the browser.
#[derive(Debug)]
pub(crate) struct Hold {
    pub(crate) id: String,
    pub(crate) used: Instant,
    pub(crate) dialog: Option<(SessionId, BrowserDialog)>,
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 1280, height: 800 }
    }
}

impl Tab {
    pub(crate) fn new(number: u32, session: SessionId, info: &TargetInfo) -> Self {
        let (url, title) = names(info);
        let (target, references) = (info.target_id.clone(), HashMap::new());
        Self { number, session, target, url, title, load: Load::Done, references, seen: Vec::new() }
    }

    pub(crate) fn forget_document(&mut self) {
        self.references.clear();
        self.seen.clear();
    }

    pub(crate) fn node(&self, reference: &str) -> Option<BackendNodeId> {
        let number: u32 =
            reference.trim_matches(['[', ']', ' ']).strip_prefix('e')?.parse().ok()?;
        let known = self.references.iter().find(|(_, known)| **known == number);
        known.map(|(node, _)| BackendNodeId::new(*node))
    }
}

impl State {
    pub(crate) fn new(downloads: Downloads) -> Self {
        Self { downloads, ..Self::default() }
    }

    pub(crate) fn front(&self) -> Result<&Tab, Error> {
        match self.tabs.last() {
            _ if self.has_ended => Err(Error::Gone),
            Some(tab) => Ok(tab),
            None => Err(Error::Refused("no page is open; browser_open opens one".into())),
        }
    }

    pub(crate) fn tab(&mut self, session: &SessionId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.session == *session)
    }

    /// Takes a tab's URL and title, and says whether they are new.
    pub(crate) fn learn(&mut self, info: &TargetInfo) -> bool {
        let (url, title) = names(info);
        let tab = self.tabs.iter_mut().find(|tab| tab.target == info.target_id);
        let Some(tab) = tab.filter(|tab| tab.url != url || tab.title != title) else {
            return false;
        };
        (tab.url, tab.title) = (url, title);
        true
    }

    /// The one that waits for the user, if it is this tab's.
    pub(crate) fn forget_dialog(&mut self, session: &SessionId) {
        if let Some(hold) = &mut self.hold {
            hold.dialog.take_if(|(tab, _)| *tab == *session);
        }
    }

    pub(crate) fn tell(&mut self, news: impl AsRef<str>) {
        let news = shorten(news.as_ref(), 600);
        if self.news.last() != Some(&news) {
            self.news.drain(..self.news.len().saturating_sub(MAX_NEWS - 1));
            self.news.push(news);
        }
    }

    /// The number of a node of a tab, which it keeps for as long as its document lasts.
    pub(crate) fn reference(&mut self, session: &SessionId, node: i64) -> Option<u32> {
        let fresh = self.references_given.checked_add(1)?;
        let references = &mut self.tab(session)?.references;
        if references.len() >= MAX_REFERENCES {
            references.clear();
        }
        let number = *references.entry(node).or_insert(fresh);
        self.references_given = self.references_given.max(number);
        Some(number)
    }
}

fn names(info: &TargetInfo) -> (String, String) {
    (shorten(&info.url, 2_000), shorten(&info.title, 200))
}
