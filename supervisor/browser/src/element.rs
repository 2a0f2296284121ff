//! What the agent does to one element, which it names by a reference from an outline.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::dom::{GetContentQuadsParams, ResolveNodeParams};
use chromiumoxide_cdp::cdp::browser_protocol::input::InsertTextParams;
use chromiumoxide_cdp::cdp::browser_protocol::target::SessionId;
use chromiumoxide_cdp::cdp::js_protocol::runtime::RemoteObjectId;
use chromiumoxide_types::Command;
use serde_json::{Value, json};
use stell_proto::v1::{BrowserMouse, BrowserMouseAction};
use tokio::time::sleep;

use crate::input::{Chord, mouse};
use crate::{Browser, Error, Shared, shorten, text};

/// An element may be on its way in, or behind something that is on its way out.
const ATTEMPTS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(200);
/// A longer text is pasted.
const MAX_TYPED_CHARS: usize = 200;

/// What is done with the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gesture {
    #[default]
    Click,
    DoubleClick,
    RightClick,
    Hover,
}

struct Element<'a> {
    reference: &'a str,
    tab: SessionId,
    object: String,
}

impl Element<'_> {
    /// Makes an error of what a script has found wrong, if it has.
    fn check(&self, fault: &str) -> Result<(), Error> {
        match fault {
            "" => Ok(()),
            _ => Err(Error::Page(format!("{} {}", self.reference, shorten(fault, 2_000)))),
        }
    }
}

/// Withdraws a click's consent to dialogs, also if its call is dropped with its worker.
struct Consent<'a>(&'a Shared);

impl Drop for Consent<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.consent = None);
    }
}

impl Browser {
    /// With `consent` a dialog that this opens is accepted, and a prompt is given that text.
    pub async fn click(
        &self,
        reference: &str,
        gesture: Gesture,
        consent: Option<String>,
    ) -> Result<(), Error> {
        self.shared.change(|state| state.consent = consent);
        let _consent = Consent(&self.shared);
        let element = self.find(reference).await?;
        let (x, y) = self.reach(&element).await?;
        let (clicks, button, held) = match gesture {
            Gesture::Click => (1, 0, 1),
            Gesture::DoubleClick => (2, 0, 1),
            Gesture::RightClick => (1, 2, 2),
            Gesture::Hover => (0, 0, 0),
        };
        let step = |action: BrowserMouseAction, buttons, clicks| {
            mouse(&BrowserMouse {
                action: action.into(),
                x,
                y,
                button,
                buttons,
                clicks,
                modifiers: 0,
            })
        };
        let mut steps = vec![step(BrowserMouseAction::Move, 0, 0)];
        for click in 1..=clicks {
            steps.push(step(BrowserMouseAction::Down, held, click));
            steps.push(step(BrowserMouseAction::Up, 0, click));
        }
        for step in steps {
            self.input(&element.tab, step).await?;
        }
        self.settle().await;
        Ok(())
    }

    /// Types `words` over what a field holds, and then presses `keys`. With no reference, it all
    /// goes to whatever has the focus.
    pub async fn type_in(
        &self,
        reference: Option<&str>,
        mut words: Option<&str>,
        keys: &[Chord],
    ) -> Result<(), Error> {
        let (tab, mut chords) = (self.shared.front()?, Vec::new());
        if let Some(reference) = reference {
            let (element, focus) = (self.find(reference).await?, include_str!("scripts/focus.js"));
            match &*self.run_on(&tab, &element.object, focus, vec![json!(words)]).await? {
                "set" => words = None,
                "" if words == Some("") => chords.extend(Chord::new("Backspace", 0)),
                fault => element.check(fault)?,
            }
        }
        let words = words.unwrap_or_default();
        // As keys, a newline would send a form and a tab would leave the field.
        if words.chars().count() > MAX_TYPED_CHARS || words.contains(char::is_control) {
            self.input(&tab, InsertTextParams::new(words)).await?;
        } else {
            chords.extend(words.chars().filter_map(|it| Chord::new(&it.to_string(), 0)));
        }
        chords.extend_from_slice(keys);
        for chord in chords {
            for event in chord.events() {
                self.input(&tab, event).await?;
            }
        }
        self.settle().await;
        Ok(())
    }

    pub async fn select(&self, reference: &str, options: &[String]) -> Result<(), Error> {
        let (element, select) = (self.find(reference).await?, include_str!("scripts/select.js"));
        let fault =
            self.run_on(&element.tab, &element.object, select, vec![json!(options)]).await?;
        element.check(&fault)?;
        self.settle().await;
        Ok(())
    }

    /// A tab may close itself at an input.
    async fn input(&self, tab: &SessionId, event: impl Command) -> Result<(), Error> {
        let sent = self.shared.wire.call_as::<Value>(Some(tab), event).await;
        let is_open = self.shared.state.borrow().tabs.iter().any(|it| it.session == *tab);
        if is_open { sent.map(drop) } else { Ok(()) }
    }

    async fn find<'a>(&self, reference: &'a str) -> Result<Element<'a>, Error> {
        let stale = || {
            Error::Refused(format!(
                "{:?} is no element of this page, which may have changed; browser_snapshot gives \
                 references such as e12",
                shorten(reference, 40)
            ))
        };
        let (tab, node) = self
            .shared
            .state
            .borrow()
            .front()
            .map(|it| (it.session.clone(), it.node(reference)))?;
        let node = node.ok_or_else(stale)?;
        let resolve = ResolveNodeParams { backend_node_id: Some(node), ..Default::default() };
        let resolved: Value = match self.shared.wire.call_as(Some(&tab), resolve).await {
            Err(Error::Page(_)) => return Err(stale()),
            resolved => resolved?,
        };
        Ok(Element { reference, tab, object: text(&resolved["object"]["objectId"]).to_owned() })
    }

    /// Where in the tab a click lands on it, or on its label.
    async fn reach(&self, element: &Element<'_>) -> Result<(f64, f64), Error> {
        let (Element { tab, object, .. }, mut object_id) = (element, None);
        for attempt in 1..=ATTEMPTS {
            let found =
                self.call_on(tab, object, include_str!("scripts/reach.js"), Vec::new()).await?;
            object_id = found["objectId"].as_str().map(RemoteObjectId::new);
            match element.check(text(&found["value"])) {
                Ok(()) => break,
                Err(error) if attempt == ATTEMPTS => return Err(error),
                Err(_) => sleep(PAUSE).await,
            }
        }
        let quads = GetContentQuadsParams { object_id, ..Default::default() };
        let quads = self.shared.wire.call(Some(tab), quads).await?.quads;
        let middle = quads.iter().find_map(|quad| match quad.inner()[..] {
            // A label's first box may be that of a control which is parked off the screen.
            [left, top, _, _, right, bottom, _, _]
                if left != right && top != bottom && left + right >= 0.0 && top + bottom >= 0.0 =>
            {
                Some((left.midpoint(right), top.midpoint(bottom)))
            }
            _ => None,
        });
        middle.ok_or_else(|| Error::Refused(format!("{} is not visible", element.reference)))
    }
}
