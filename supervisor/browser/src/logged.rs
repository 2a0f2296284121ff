//! An object that a page has logged or thrown. The browser's preview has only its first five
//! keys and nothing that is nested, so the page is asked for the rest when the console is read.

use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use serde_json::Value;

use crate::console::show;
use crate::events::MAX_ID_BYTES;
use crate::{Browser, shorten};

const SHOWN_CHARS: usize = 1_000;
const MAX_PREVIEW_BYTES: usize = 8 << 10;

#[derive(Debug)]
pub(crate) struct Logged {
    tab: SessionId,
    id: String,
    /// As it stands in the console's line.
    pub(crate) preview: String,
    /// The preview's, as JSON. They alone tell how it was when it was logged.
    properties: String,
}

impl Logged {
    /// From a `RemoteObject`, unless its preview says all.
    pub(crate) fn of(tab: &SessionId, object: &Value) -> Option<Self> {
        let id = object["objectId"].as_str().filter(|id| id.len() <= MAX_ID_BYTES)?;
        let properties = &object["preview"]["properties"];
        // The browser also cuts the middle out of a long string.
        let is_hiding = |it: &Value| {
            it["type"] == "object" || it["value"].as_str().is_none_or(|it| it.contains('…'))
        };
        let has_more = match object["subtype"].as_str() {
            Some("map" | "set" | "proxy") => true,
            None | Some("array") => {
                properties.as_array()?.iter().any(is_hiding)
                    || object["preview"]["overflow"] == true
            }
            Some(_) => false,
        };
        let (preview, properties) = has_more.then(|| (show(object), properties.to_string()))?;
        let is_small = preview.len() + properties.len() <= MAX_PREVIEW_BYTES;
        is_small.then(|| Self { tab: tab.clone(), id: id.to_owned(), preview, properties })
    }

    /// Nothing if its page has gone.
    pub(crate) async fn spell_out(&self, browser: &Browser) -> Option<String> {
        let arguments = vec![serde_json::from_str(&self.properties).ok()?, SHOWN_CHARS.into()];
        let script = include_str!("scripts/spell_out.js");
        let whole = browser.run_on(&self.tab, &self.id, script, arguments).await.ok()?;
        (!whole.is_empty()).then(|| shorten(&whole, 2 * SHOWN_CHARS))
    }
}
