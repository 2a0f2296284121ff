//! How the browser stands, in words for the agent. All of them may be a page's.

use std::collections::HashSet;
use std::mem;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::accessibility::GetFullAxTreeParams;
use chromiumoxide_cdp::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams};
use chromiumoxide_cdp::cdp::browser_protocol::page::FrameId;
use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::outline::{Line, Tree, has_text};
use crate::state::{Load, State};
use crate::{Browser, Endpoint, Error, shorten};

const OUTLINE_BYTES: usize = 16_000;
const CONSOLE_BYTES: usize = 16_000;
const MAX_FRAMES: usize = 16;
const POLL: Duration = Duration::from_millis(200);

/// What a report shows, beside the page's address and the news.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Nothing,
    /// The outline, without so many of its first lines.
    Outline {
        skip: usize,
    },
    /// The lines of the outline that are new.
    Changes,
    Console,
}

impl Browser {
    pub async fn report(&self, detail: Detail) -> Result<String, Error> {
        let mut body = String::new();
        match (self.readable_tab(), detail) {
            (Err(Error::Gone), _) => return Err(Error::Gone),
            (_, Detail::Console) => {
                let mut unread = self.shared.change(|state| state.console.take());
                unread.spell_out(self).await;
                let lines = unread.lines(CONSOLE_BYTES);
                body = if lines.is_empty() { "The console has nothing new.".into() } else { lines };
            }
            (Ok(Some(tab)), Detail::Outline { .. } | Detail::Changes) => {
                let lines = self.outline(&tab).await?;
                body = self.shared.change(|state| present(state, &tab, &lines, detail));
            }
            _ => {}
        }
        self.shared.ask_for_title().await;
        let heading = self.shared.change(heading).join("\n");
        Ok(format!("{heading}\n{body}").trim_end().to_owned())
    }

    /// The hosts at which requests have failed since this was last asked.
    pub fn take_unreached(&self) -> Vec<Endpoint> {
        self.shared.change(|state| mem::take(&mut state.console.unreached)).into_iter().collect()
    }

    /// Waits until the page has this text, or has it no more. Says whether that came about.
    pub async fn wait_for_text(
        &self,
        words: &str,
        is_wanted: bool,
        patience: Duration,
    ) -> Result<bool, Error> {
        let deadline = Instant::now() + patience;
        loop {
            if let Some(session) = self.readable_tab()? {
                match self.outline(&session).await {
                    Ok(lines) if has_text(&lines, words) == is_wanted => return Ok(true),
                    // As when one page gives way to the next.
                    Ok(_) | Err(Error::Page(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            if Instant::now() >= deadline {
                return Ok(false);
            }
            sleep(POLL).await;
        }
    }

    /// The tab in front, unless it waits for a server.
    pub(crate) fn readable_tab(&self) -> Result<Option<SessionId>, Error> {
        let state = self.shared.state.borrow();
        state.front().map(|tab| (tab.load != Load::Requested).then(|| tab.session.clone()))
    }

    /// With the content of each frame under its line.
    async fn outline(&self, tab: &SessionId) -> Result<Vec<Line>, Error> {
        let tree: Tree =
            self.shared.wire.call_as(Some(tab), GetFullAxTreeParams::default()).await?;
        let (mut lines, mut from) = (tree.lines(0), 0);
        for _ in 0..MAX_FRAMES {
            let Some(place) = (from..lines.len()).find(|&place| lines[place].is_frame) else {
                break;
            };
            from = place + 1;
            let Line { depth, element: Some(element), .. } = lines[place] else { continue };
            match self.tree_in(tab, element).await {
                Ok(tree) => drop(lines.splice(from..from, tree.lines(depth + 1))),
                Err(Error::Page(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(lines)
    }

    async fn tree_in(&self, tab: &SessionId, frame: i64) -> Result<Tree, Error> {
        let (wire, backend_node_id) = (&self.shared.wire, Some(BackendNodeId::new(frame)));
        let describe = DescribeNodeParams { backend_node_id, ..Default::default() };
        let described: Value = wire.call_as(Some(tab), describe).await?;
        let Some(frame) = described["node"]["frameId"].as_str() else { return Ok(Tree::default()) };
        let tree = GetFullAxTreeParams { depth: None, frame_id: Some(FrameId::new(frame)) };
        wire.call_as(Some(tab), tree).await
    }
}

fn heading(state: &mut State) -> Vec<String> {
    let mut lines = mem::take(&mut state.news);
    lines.extend(state.downloads.names().map(|name| format!("{name:?} is being downloaded.")));
    match mem::take(&mut state.console.fresh_errors) {
        0 => {}
        count => lines.push(format!("New errors, which browser_console shows: {count}.")),
    }
    let Some((front, others)) = state.tabs.split_last() else {
        lines.push("No page is open.".to_owned());
        return lines;
    };
    let load = match front.load {
        Load::Requested => " (waiting for the next page's server)",
        Load::Arriving => " (still loading)",
        Load::Done => "",
    };
    for tab in others {
        lines.push(format!(
            "Behind, tab {}: {:?} {}",
            tab.number,
            tab.title,
            shorten(&tab.url, 200)
        ));
    }
    lines.push(format!(
        "Tab {}: {:?} {}{load}",
        front.number,
        front.title,
        shorten(&front.url, 500)
    ));
    lines
}

fn present(state: &mut State, session: &SessionId, lines: &[Line], detail: Detail) -> String {
    let render =
        |line: &Line| line.render(line.element.and_then(|it| state.reference(session, it)));
    let lines: Vec<_> = lines.iter().map(render).collect();
    let seen = state.tab(session).map(|tab| mem::replace(&mut tab.seen, lines.clone()));
    match (detail, seen.unwrap_or_default()) {
        (Detail::Outline { skip }, _) => excerpt(&lines, skip),
        (_, seen) if seen.is_empty() => excerpt(&lines, 0),
        (_, seen) => changes(&seen, &lines),
    }
}

/// How many of the first lines fit.
fn fitting<'a>(lines: impl Iterator<Item = &'a String>) -> usize {
    let mut bytes = 0;
    let fits = |line: &&String| {
        bytes += line.len() + 1;
        bytes <= OUTLINE_BYTES
    };
    lines.take_while(fits).count()
}

fn excerpt(lines: &[String], skip: usize) -> String {
    let rest = lines.get(skip..).unwrap_or_default();
    let shown = fitting(rest.iter());
    let text = rest[..shown].join("\n");
    match rest.len() - shown {
        _ if lines.is_empty() => "The page is empty.".to_owned(),
        _ if rest.is_empty() => format!("The snapshot has only {} lines.", lines.len()),
        0 => text,
        more => {
            format!("{text}\n({more} more lines: browser_snapshot with offset {})", skip + shown)
        }
    }
}

fn changes(before: &[String], now: &[String]) -> String {
    let missing_in = |these: &[String], those: &[String]| {
        let those: HashSet<_> = those.iter().collect();
        Vec::from_iter(these.iter().filter(|line| !those.contains(line)).cloned())
    };
    let (new, mut gone) = (missing_in(now, before), missing_in(before, now));
    if new.is_empty() && gone.is_empty() {
        return "The snapshot has not changed.".to_owned();
    }
    let marked = |mark: char, lines: Vec<String>| {
        lines.into_iter().map(move |line| format!("{mark} {}", line.trim_start()))
    };
    // A new line stands for the old one of its element, and for one that was only drawn again.
    let (words, references): (HashSet<_>, HashSet<_>) = new.iter().map(|it| halves(it)).unzip();
    gone.retain(|line| !words.contains(halves(line).0) && !references.contains(halves(line).1));
    let lines: Vec<_> = marked('-', gone).chain(marked('+', new)).collect();
    match lines.len() <= now.len() && fitting(lines.iter()) == lines.len() {
        true => format!("Changes in the snapshot:\n{}", lines.join("\n")),
        false => excerpt(now, 0),
    }
}

/// A line's words, and its reference.
fn halves(line: &str) -> (&str, &str) {
    line.rsplit_once(" [e").unwrap_or((line, line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<String> {
        text.split(',').map(Into::into).collect()
    }

    #[test]
    fn a_small_change_is_shown_alone_and_a_large_one_as_the_whole_page() {
        assert_eq!(
            changes(&lines("a, b,c"), &lines("a, d,c")),
            "Changes in the snapshot:\n- b\n+ d"
        );
        assert_eq!(changes(&lines("a,b"), &lines("c,d")), "c\nd");
        assert_eq!(
            changes(&lines("a,b [e1],c [e2]"), &lines("a,d [e1],c [e3]")),
            "Changes in the snapshot:\n+ d [e1]\n+ c [e3]"
        );
    }

    #[test]
    fn a_long_outline_says_where_to_go_on() {
        let lines = vec!["x".repeat(999); 20];
        assert!(excerpt(&lines, 0).ends_with("(4 more lines: browser_snapshot with offset 16)"));
        assert_eq!(excerpt(&lines, 16).lines().count(), 4);
    }
}
