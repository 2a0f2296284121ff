//! The `browser_*` tools: their arguments, and what the permission engine is told of each.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stell_browser::{Address, Chord, Destination, Gesture};
use stell_permissions::{Effect, Target};
use stell_toolbox::{Error, parse_arguments, schema_of};

use super::call::{self, Order};
use crate::tools::{Nature, Tool};
use crate::words::{shorten, title_of};

pub(super) const OPEN: &str = "browser_open";
pub(crate) const SCREENSHOT: &str = "browser_screenshot";
const MAX_WAIT_SECONDS: f64 = 120.0;
const MAX_KEYS: usize = 100;

pub(crate) const TOOLS: &[Tool] = &[
    tool::<Open>(
        "Open a page in your own headless browser, which reaches your dev server (see bg_start) on \
        localhost, local files and allowed hosts. Returns its snapshot.",
    ),
    tool::<Snapshot>(
        "Read the page as an accessibility tree, with a reference such as e12 on each line. A \
        reference holds until its element goes or another page loads.",
    ),
    tool::<Click>("Click or hover over an element of the page. Returns what has changed."),
    tool::<Type>(
        "Type into a field of the page, replacing its text, or press keys. Returns what has changed.",
    ),
    tool::<Select>("Choose options in a <select> of the page. Returns what has changed."),
    tool::<Wait>(
        "Wait until a text appears on the page or goes from it, or just for some seconds.",
    ),
    tool::<Evaluate>(
        "Run JavaScript in the page, as in its console, and return the last value. `await` works.",
    ),
    tool::<Screenshot>("Look at the page. The picture is also kept as evidence of your work."),
    tool::<Console>(
        "Read the page's console messages, uncaught exceptions and failed requests since the last call.",
    ),
];

pub(crate) fn is_tool(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name)
}

trait Arguments: DeserializeOwned + JsonSchema + 'static {
    const TOOL: &'static str;

    /// In a few words, and as an order. The error says what is wrong with them.
    fn order(self) -> Result<(String, Order), String>;
}

/// Even those that only look are `Acts`: a page is one thing, and calls must meet it in their order.
const fn tool<A: Arguments>(description: &'static str) -> Tool {
    Tool {
        name: A::TOOL,
        description,
        schema: schema_of::<A>,
        listed: false,
        nature: Nature::Acts,
        is_offered: |_| true,
        inspect: |arguments| {
            let (summary, order) = parse::<A>(arguments)?;
            Ok((title_of(&summary), effect(&order, summary)))
        },
        run: |shift, request| {
            let order = parse::<A>(&request.request.arguments).map(|(_, order)| order);
            Box::pin(call::run(shift, request, order))
        },
    }
}

fn parse<A: Arguments>(arguments: &str) -> Result<(String, Order), Error> {
    let order = parse_arguments::<A>(A::TOOL, arguments)?.order();
    order.map_err(|problem| Error::Arguments { tool: A::TOOL.into(), problem })
}

/// Hosts are judged as the browser connects to them, as those of a command are.
fn effect(order: &Order, summary: String) -> Effect {
    match order {
        // It can run any script, as `browser_evaluate` does.
        Order::Open { destination: Some(Destination::Address(address)), .. }
            if address.is_data() =>
        {
            Effect::Interact { action: summary }
        }
        Order::Open { destination: Some(Destination::Address(address)), .. } => {
            address.file().map_or(Effect::Internal, |file| Effect::Read(vec![Target::plain(file)]))
        }
        Order::Click { .. } | Order::Type { .. } | Order::Select { .. } | Order::Evaluate(_) => {
            Effect::Interact { action: summary }
        }
        _ => Effect::Internal,
    }
}

/// Some models fill in every field.
fn given(field: Option<String>) -> Option<String> {
    field.filter(|text| !text.is_empty())
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    /// A URL, a file's absolute path, or `back`, `forward` or `reload`.
    url: Option<String>,
    /// In place of `url`, the number of an open tab to bring to the front.
    tab: Option<u32>,
    /// The page's size from now on, at first 1280 by 800.
    width: Option<u32>,
    height: Option<u32>,
}

impl Arguments for Open {
    const TOOL: &'static str = OPEN;

    fn order(self) -> Result<(String, Order), String> {
        let [tab, width, height] =
            [self.tab, self.width, self.height].map(|it| it.filter(|it| *it > 0));
        if [width, height].iter().flatten().any(|side| !(200..=4_000).contains(side)) {
            return Err("`width` and `height` must be from 200 to 4000".into());
        }
        let url = given(self.url);
        let destination = match (url.as_deref(), tab) {
            (Some("back"), _) => Some(Destination::History(-1)),
            (Some("forward"), _) => Some(Destination::History(1)),
            (Some("reload"), _) => Some(Destination::History(0)),
            (Some(url), _) => {
                Some(Destination::Address(Address::parse(url).map_err(|it| it.to_string())?))
            }
            (None, Some(tab)) => Some(Destination::Tab(tab)),
            (None, None) if width.or(height).is_some() => None,
            (None, None) => return Err("give a `url`, a `tab` or a size".into()),
        };
        let summary =
            url.or(tab.map(|tab| format!("tab {tab}"))).unwrap_or_else(|| "resize".into());
        Ok((summary, Order::Open { destination, width, height }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Snapshot {
    /// Where to go on in a long page, as its last result said.
    offset: Option<usize>,
}

impl Arguments for Snapshot {
    const TOOL: &'static str = "browser_snapshot";

    fn order(self) -> Result<(String, Order), String> {
        Ok((String::new(), Order::Snapshot { skip: self.offset.unwrap_or(0) }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Click {
    /// From the snapshot, such as e12.
    #[serde(rename = "ref")]
    reference: String,
    /// `click` (the default), `double`, `right` or `hover`.
    action: Option<String>,
    /// Accept a confirm or prompt dialog that this opens. Otherwise it is dismissed.
    accept_dialog: Option<bool>,
    /// The answer to a prompt that is accepted.
    dialog_text: Option<String>,
}

impl Arguments for Click {
    const TOOL: &'static str = "browser_click";

    fn order(self) -> Result<(String, Order), String> {
        let (verb, gesture) = match given(self.action).as_deref() {
            None | Some("click") => ("click", Gesture::Click),
            Some("double") => ("double-click", Gesture::DoubleClick),
            Some("right") => ("right-click", Gesture::RightClick),
            Some("hover") => ("hover over", Gesture::Hover),
            Some(_) => return Err("`action` must be click, double, right or hover".into()),
        };
        let answer = self.dialog_text.unwrap_or_default();
        let consent = self.accept_dialog.unwrap_or(!answer.is_empty()).then_some(answer);
        let accepting = if consent.is_some() { ", and accept its dialog" } else { "" };
        let summary = format!("{verb} {}{accepting}", self.reference);
        Ok((summary, Order::Click { reference: self.reference, gesture, consent }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Type {
    /// The field, such as e12. Without it, the keys go to whatever has the focus.
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// An empty one clears the field. A date is written as 2025-12-31.
    text: Option<String>,
    /// Pressed after the text, such as `Enter`, `Tab`, `Escape`, `PageDown` or `Control+a`.
    keys: Option<Vec<String>>,
}

impl Arguments for Type {
    const TOOL: &'static str = "browser_type";

    fn order(self) -> Result<(String, Order), String> {
        let (reference, text, names) =
            (given(self.reference), self.text, self.keys.unwrap_or_default());
        if text.is_none() && names.is_empty() {
            return Err("give `text` or `keys`".into());
        } else if names.len() > MAX_KEYS {
            return Err(format!("give at most {MAX_KEYS} `keys`"));
        }
        let keys =
            names.iter().map(|name| name.parse::<Chord>().map_err(|error| error.to_string()));
        let keys = keys.collect::<Result<_, _>>()?;
        let parts = [
            text.as_ref().map(|text| format!("type {text:?}")),
            (!names.is_empty()).then(|| format!("press {}", names.join(" "))),
            reference.as_ref().map(|reference| format!("in {reference}")),
        ];
        let summary = Vec::from_iter(parts.into_iter().flatten()).join(" ");
        Ok((summary, Order::Type { reference, text, keys }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Select {
    /// From the snapshot, such as e12.
    #[serde(rename = "ref")]
    reference: String,
    /// Their labels or values.
    options: Vec<String>,
}

impl Arguments for Select {
    const TOOL: &'static str = "browser_select";

    fn order(self) -> Result<(String, Order), String> {
        let Self { reference, options } = self;
        Ok((format!("choose {options:?} in {reference}"), Order::Select { reference, options }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// As on the page, or a part of one line of the snapshot.
    text: Option<String>,
    /// Wait for the text to go.
    gone: Option<bool>,
    /// By default 10 with a text, and 1 without. At most 120.
    timeout_s: Option<f64>,
}

impl Arguments for Wait {
    const TOOL: &'static str = "browser_wait";

    fn order(self) -> Result<(String, Order), String> {
        let text = given(self.text);
        let usual = if text.is_some() { 10.0 } else { 1.0 };
        let seconds = self.timeout_s.filter(|it| *it > 0.0).unwrap_or(usual).min(MAX_WAIT_SECONDS);
        let summary = text.as_ref().map_or_else(|| format!("{seconds} s"), |it| shorten(it, 80));
        let (is_wanted, patience) = (self.gone != Some(true), Duration::from_secs_f64(seconds));
        Ok((summary, Order::Wait { text, is_wanted, patience }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Evaluate {
    script: String,
}

impl Arguments for Evaluate {
    const TOOL: &'static str = "browser_evaluate";

    fn order(self) -> Result<(String, Order), String> {
        Ok((self.script.clone(), Order::Evaluate(self.script)))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Screenshot {
    /// All of it, down to 8,000 pixels, and not only what is in view.
    full_page: Option<bool>,
}

impl Arguments for Screenshot {
    const TOOL: &'static str = SCREENSHOT;

    fn order(self) -> Result<(String, Order), String> {
        Ok((String::new(), Order::Screenshot { is_whole_page: self.full_page == Some(true) }))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Console {}

impl Arguments for Console {
    const TOOL: &'static str = "browser_console";

    fn order(self) -> Result<(String, Order), String> {
        Ok((String::new(), Order::Console))
    }
}
