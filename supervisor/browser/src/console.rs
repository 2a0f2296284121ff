//! What pages have logged, thrown and failed to load, as lines of text.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;
use std::mem;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::logged::Logged;
use crate::{Browser, Endpoint, shorten, text};

const MAX_ENTRIES: usize = 200;
const ENTRY_BYTES: usize = 1_500;
const MAX_UNREACHED: usize = 20;
/// Of one entry.
const MAX_OBJECTS: usize = 4;
/// So many in a row are kept apart although they look alike, since their objects may differ. The
/// rest are counted, under their preview.
const MAX_ALIKE: usize = 10;
/// For pages to spell out all the objects of one reading.
const SPELLING_OUT: Duration = Duration::from_secs(3);

/// What has not been read yet.
#[derive(Debug, Default)]
pub(crate) struct Console {
    entries: VecDeque<Entry>,
    dropped: usize,
    /// Errors of which the agent has not even heard the count.
    pub(crate) fresh_errors: usize,
    pub(crate) unreached: BTreeSet<Endpoint>,
}

#[derive(Debug)]
struct Entry {
    line: String,
    is_error: bool,
    times: usize,
    objects: Vec<Logged>,
}

impl Console {
    /// From `Runtime.consoleAPICalled`.
    pub(crate) fn called(&mut self, tab: &SessionId, call: &Value) {
        let arguments = call["args"].as_array().into_iter().flatten();
        let words = fill_in(arguments.clone().map(show));
        let objects = arguments.filter_map(|it| Logged::of(tab, it)).take(MAX_OBJECTS).collect();
        let level = match text(&call["type"]) {
            "assert" => "error",
            "startGroup" | "startGroupCollapsed" => "log",
            "endGroup" | "clear" => return,
            level => level,
        };
        self.add(level, words + &place(&call["stackTrace"]["callFrames"][0]), objects);
    }

    /// From `Runtime.exceptionThrown`.
    pub(crate) fn thrown(&mut self, tab: &SessionId, details: &Value) {
        self.add(
            "error",
            exception(details),
            Vec::from_iter(Logged::of(tab, &details["exception"])),
        );
    }

    /// From `Log.entryAdded`: the browser's own remarks, which cover each request that fails.
    pub(crate) fn logged(&mut self, entry: &Value) {
        let (level, url) = (text(&entry["level"]), text(&entry["url"]));
        if level == "verbose" || url.ends_with("/favicon.ico") {
            return;
        }
        let said = text(&entry["text"]);
        if entry["source"] == "network" {
            self.failed(url, said);
        }
        self.add(level, format!("{said} ({})", shorten(url, 300)), Vec::new());
    }

    /// Notes the host of a request that the sandbox may have stopped.
    pub(crate) fn failed(&mut self, url: &str, why: &str) {
        let is_suspect = why.contains("net::ERR_") || why.contains("403");
        if is_suspect && self.unreached.len() < MAX_UNREACHED {
            let endpoint = Url::parse(url).ok().and_then(|url| Endpoint::of(&url));
            self.unreached.extend(endpoint.filter(|it| it.host.len() <= 253));
        }
    }

    fn add(&mut self, level: &str, said: String, mut objects: Vec<Logged>) {
        let (line, is_error) =
            (shorten(&format!("{level}: {said}"), ENTRY_BYTES), level == "error");
        self.fresh_errors += usize::from(is_error);
        let alike = self.entries.iter().rev().take_while(|it| it.line == line).count();
        if alike >= MAX_ALIKE {
            objects.clear();
        }
        let is_repeat = |last: &&mut Entry| alike > 0 && last.objects.len() + objects.len() == 0;
        if let Some(last) = self.entries.back_mut().filter(is_repeat) {
            last.times += 1;
            return;
        }
        if self.entries.len() == MAX_ENTRIES {
            self.drop_one();
        }
        self.entries.push_back(Entry { line, is_error, times: 1, objects });
    }

    /// The oldest, but chatter goes before any error.
    fn drop_one(&mut self) {
        self.entries.remove(self.entries.iter().position(|it| !it.is_error).unwrap_or(0));
        self.dropped += 1;
    }

    /// The messages, which then count as read.
    pub(crate) fn take(&mut self) -> Self {
        let unreached = mem::take(&mut self.unreached);
        mem::replace(self, Self { unreached, ..Self::default() })
    }

    /// Puts objects in place of their previews, the newest first, for as long as there is time.
    pub(crate) async fn spell_out(&mut self, browser: &Browser) {
        let each = async {
            for Entry { line, objects, .. } in self.entries.iter_mut().rev() {
                for object in objects {
                    if let Some(whole) = object.spell_out(browser).await {
                        *line = line.replacen(&object.preview, &whole, 1);
                    }
                }
            }
        };
        let _ = timeout(SPELLING_OUT, each).await;
    }

    /// All that fits in about `limit` bytes.
    pub(crate) fn lines(mut self, limit: usize) -> String {
        let mut entries = Vec::from(self.entries);
        entries.dedup_by(|next, last| {
            let is_repeat = next.line == last.line;
            last.times += if is_repeat { next.times } else { 0 };
            is_repeat
        });
        self.entries = entries.into();
        while self.entries.iter().map(|entry| entry.line.len()).sum::<usize>() > limit {
            self.drop_one();
        }
        let mut lines = match self.dropped {
            0 => String::new(),
            dropped => format!("({dropped} messages are left out)\n"),
        };
        for Entry { line, times, .. } in self.entries {
            let _ = match times {
                1 => writeln!(lines, "{line}"),
                _ => writeln!(lines, "{line} [{times} times]"),
            };
        }
        lines
    }
}

/// A call's arguments in one line. The first may be a format, as in React's warnings.
fn fill_in(mut arguments: impl Iterator<Item = String>) -> String {
    let format = arguments.next().unwrap_or_default();
    let mut pieces = format.split('%');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_gap = piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']);
        match is_gap.then(|| arguments.next()).flatten() {
            // A style.
            Some(_) if piece.starts_with('c') => line += &piece[1..],
            Some(argument) => line.extend([&argument, &piece[1..]]),
            None => line.extend(["%", piece]),
        }
    }
    arguments.fold(line, |line, argument| line + " " + &argument)
}

/// An `ExceptionDetails`. An error's description has its stack.
pub(crate) fn exception(details: &Value) -> String {
    let thrown = Some(&details["exception"]).filter(|it| it.is_object()).map(show);
    let said = format!("{} {}", text(&details["text"]), thrown.unwrap_or_default());
    if said.contains("\n    at ") { said } else { said.trim_end().to_owned() + &place(details) }
}

/// A `RemoteObject`, much as a console shows it.
pub(crate) fn show(object: &Value) -> String {
    let properties = object["preview"]["properties"].as_array();
    let more = if object["preview"]["overflow"] == true { ", …" } else { "" };
    let list = |item: fn(&Value) -> String| {
        Vec::from_iter(properties.into_iter().flatten().map(item)).join(", ")
    };
    match (object.get("value"), object["subtype"].as_str()) {
        (Some(Value::String(words)), _) => words.clone(),
        (Some(value), _) => value.to_string(),
        (None, Some("array")) if properties.is_some() => {
            format!("[{}{more}]", list(|it| text(&it["value"]).to_owned()))
        }
        (None, None) if properties.is_some() => {
            let pair = |it: &Value| format!("{}: {}", text(&it["name"]), text(&it["value"]));
            format!("{{{}{more}}}", list(pair))
        }
        (None, _) => object["description"].as_str().unwrap_or("undefined").to_owned(),
    }
}

fn place(frame: &Value) -> String {
    match (text(&frame["url"]), frame["lineNumber"].as_u64()) {
        ("", _) | (_, None) => String::new(),
        (url, Some(line)) => format!(" ({}:{})", shorten(url, 300), line.saturating_add(1)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_reads_as_in_a_console_and_is_read_once() {
        let mut console = Console::default();
        let call = json!({
            "type": "error",
            "args": [
                {"value": "%c5% %s"}, {"value": "color: red"}, {"value": "bad"},
                {"preview": {"properties": [{"name": "a", "value": "1"}]}},
            ],
            "stackTrace": {"callFrames": [{"url": "http://localhost/a.js", "lineNumber": 4}]},
        });
        let tab = SessionId::new("tab");
        console.called(&tab, &call);
        console.called(&tab, &call);

        assert_eq!(
            console.take().lines(1_000),
            "error: 5% bad {a: 1} (http://localhost/a.js:5) [2 times]\n"
        );
        assert_eq!(console.take().lines(1_000), "");
    }

    #[test]
    fn chatter_pushes_out_no_error() {
        let mut console = Console::default();
        console.add("error", "first".into(), Vec::new());
        (0..1_000).for_each(|count| console.add("log", count.to_string(), Vec::new()));

        assert_eq!(console.lines(20), "(999 messages are left out)\nerror: first\nlog: 999\n");
    }
}
