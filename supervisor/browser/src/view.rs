//! Users who watch the browser, and the one who may have taken it over.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::InsertTextParams;
use chromiumoxide_cdp::cdp::browser_protocol::page::{
    HandleJavaScriptDialogParams, StartScreencastFormat, StartScreencastParams,
    StopScreencastParams,
};
use stell_proto::v1::browser_input::Input;
use stell_proto::v1::{BrowserAnswer, BrowserView};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::input::{Chord, mouse, wheel};
use crate::state::{Hold, State};
use crate::{Address, Browser, Error, Shared};

/// The least time between two views for one watcher.
const PACE: Duration = Duration::from_millis(40);
/// A user who sends no input for so long has gone away.
const ABSENCE: Duration = Duration::from_secs(5 * 60);
/// For a user's URL to fail. Their next inputs wait meanwhile.
const REFUSAL: Duration = Duration::from_secs(2);

/// Pictures are made for as long as there is one of these.
#[derive(Debug)]
pub struct Watcher {
    shared: Arc<Shared>,
    states: watch::Receiver<State>,
    /// The last view, without its picture.
    shown: Option<BrowserView>,
    picture: Option<Arc<[u8]>>,
    control: Option<String>,
}

impl Browser {
    pub fn watch(&self) -> Watcher {
        self.shared.change(|state| {
            state.watchers += 1;
            self.shared.aim_camera(state);
        });
        let (shared, states) = (self.shared.clone(), self.shared.state.subscribe());
        Watcher { shared, states, shown: None, picture: None, control: None }
    }

    /// The user has the browser until the watcher is dropped. Gives it with the key to [`Self::obey`].
    pub fn take_over(&self) -> Result<(Watcher, String), Error> {
        let id = format!("{:032x}", rand::random::<u128>());
        self.shared.change(|state| match state.hold {
            _ if state.has_ended => Err(Error::Gone),
            Some(_) => Err(Error::Refused("somebody else has taken this browser over".into())),
            None => {
                state.hold = Some(Hold { id: id.clone(), used: Instant::now(), dialog: None });
                Ok(())
            }
        })?;
        let mut watcher = self.watch();
        watcher.control = Some(id.clone());
        Ok((watcher, id))
    }

    /// Passes on a user's input. It does not wait long for the page, which a dialog may have stopped.
    pub async fn obey(&self, control: &str, input: Input) -> Result<(), Error> {
        let asker = self.shared.change(|state| {
            let hold = state.hold.as_mut().filter(|hold| hold.id == control)?;
            hold.used = Instant::now();
            Some(hold.dialog.as_ref().map(|(tab, _)| tab.clone()))
        });
        let lapsed = || Error::Refused("you do not have this browser; take it over first".into());
        let (asker, front) = (asker.ok_or_else(lapsed)?, self.shared.front()?);
        let (wire, tab) = (&self.shared.wire, Some(&front));
        let is_sent = match input {
            Input::Mouse(it) => wire.post(tab, mouse(&it)),
            Input::Wheel(it) => wire.post(tab, wheel(&it)),
            Input::Key(it) => {
                let events = Chord::new(&it.key, it.modifiers).map(|chord| chord.events());
                events.into_iter().flatten().all(|event| wire.post(tab, event))
            }
            Input::Text(words) => wire.post(tab, InsertTextParams::new(words)),
            Input::Url(url) => {
                let address = Address::parse(&url).ok().filter(|it| it.endpoint().is_some());
                let address =
                    address.ok_or_else(|| Error::Refused("give an http or https URL".into()))?;
                return timeout(REFUSAL, self.shared.navigate(&address)).await.unwrap_or(Ok(()));
            }
            Input::History(steps) => return self.shared.travel(steps).await,
            Input::Answer(BrowserAnswer { accept, text }) => {
                let answer = HandleJavaScriptDialogParams { accept, prompt_text: Some(text) };
                wire.post(asker.as_ref().or(tab), answer)
            }
        };
        if is_sent { Ok(()) } else { Err(Error::Silent) }
    }
}

impl Shared {
    /// Has the tab in front send pictures if anybody watches, and no other.
    pub(crate) fn aim_camera(&self, state: &mut State) {
        let wanted =
            state.tabs.last().filter(|_| state.watchers > 0).map(|tab| tab.session.clone());
        if wanted == state.filmed {
            return;
        }
        if let Some(tab) = &state.filmed {
            self.wire.post(Some(tab), StopScreencastParams::default());
        }
        if let Some(tab) = &wanted {
            let (format, quality) = (Some(StartScreencastFormat::Jpeg), Some(70));
            self.wire
                .post(Some(tab), StartScreencastParams { format, quality, ..Default::default() });
        }
        (state.filmed, state.picture) = (wanted, None);
    }
}

impl Watcher {
    /// The latest view, once it differs from the last. `None` when the browser has ended, or this
    /// watcher's control has lapsed.
    pub async fn next(&mut self) -> Option<BrowserView> {
        loop {
            if self.shown.is_some() {
                sleep(PACE).await;
            }
            self.shared.ask_for_title().await;
            let (mut view, picture, lapse) = {
                let state = self.states.borrow_and_update();
                let own = state.hold.as_ref().filter(|_| self.control.is_some());
                (view_of(&state)?, state.picture.clone(), own.map(|hold| hold.used + ABSENCE))
            };
            if lapse.is_some_and(|lapse| lapse <= Instant::now()) {
                return None;
            }
            let picture = picture.filter(|it| self.picture.as_ref() != Some(it));
            if picture.is_some() || self.shown.as_ref() != Some(&view) {
                self.shown = Some(view.clone());
                if let Some(picture) = picture {
                    (view.picture, self.picture) = (picture.to_vec(), Some(picture));
                }
                return Some(view);
            }
            match lapse {
                Some(lapse) => timeout_at(lapse, self.states.changed()).await.ok()?.ok()?,
                None => self.states.changed().await.ok()?,
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.shared.change(|state| {
            state.watchers -= 1;
            self.shared.aim_camera(state);
            if let Some(hold) = state.hold.take_if(|hold| self.control.as_ref() == Some(&hold.id)) {
                if let Some((tab, _)) = &hold.dialog {
                    self.shared.wire.post(Some(tab), HandleJavaScriptDialogParams::new(false));
                }
                state.tell("The user took the browser over for a while, and has handed it back.");
            }
        });
    }
}

fn view_of(state: &State) -> Option<BrowserView> {
    let (url, title) =
        state.tabs.last().map(|it| (it.url.clone(), it.title.clone())).unwrap_or_default();
    (!state.has_ended).then(|| BrowserView {
        running: true,
        taken_over: state.hold.is_some(),
        url,
        title,
        width: state.size.width,
        height: state.size.height,
        picture: Vec::new(),
        dialog: state.hold.as_ref().and_then(|hold| Some(hold.dialog.as_ref()?.1.clone())),
    })
}
