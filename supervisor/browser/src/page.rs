//! What is done to a page as a whole: going to it, running a script in it, and taking its picture.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide_cdp::cdp::browser_protocol::page::{
    BringToFrontParams, CaptureScreenshotFormat, CaptureScreenshotParams, GetLayoutMetricsParams,
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
    StopLoadingParams, Viewport,
};
use chromiumoxide_cdp::cdp::browser_protocol::target::{
    CreateTargetParams, GetTargetInfoParams, SessionId,
};
use chromiumoxide_cdp::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, RemoteObjectId,
};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::console::{exception, show};
use crate::state::{Load, Size, State};
use crate::wire::DEADLINE;
use crate::{Address, Browser, Error, Shared, shorten, text};

/// For what an input sets off, such as a navigation, to begin.
const REACTION: Duration = Duration::from_millis(150);
/// After this a page is shown as far as it has come.
const LOADING: Duration = Duration::from_secs(10);
/// For a page to show that it is not stuck.
const SIGN_OF_LIFE: Duration = Duration::from_secs(3);
const RESULT_BYTES: usize = 16_000;
/// The most that every provider takes.
const MAX_SCREENSHOT_PIXELS: f64 = 8_000.0;
const MAX_PNG_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Address(Address),
    /// So many steps forward, or back. With none it reloads.
    History(i32),
    Tab(u32),
}

impl Browser {
    /// Returns when the page has loaded, or has had its time.
    pub async fn go(&self, destination: &Destination) -> Result<(), Error> {
        match destination {
            Destination::Address(address) => self.open(address).await?,
            Destination::History(steps) => self.shared.travel(*steps).await?,
            Destination::Tab(number) => return self.bring_to_front(*number),
        }
        self.settle().await;
        Ok(())
    }

    async fn open(&self, address: &Address) -> Result<(), Error> {
        let shared = &self.shared;
        if shared.front().is_err() {
            let browser_context_id = self.shared.context.get().cloned();
            let blank = CreateTargetParams::new("about:blank");
            shared.wire.call(None, CreateTargetParams { browser_context_id, ..blank }).await?;
            shared.wait_for(DEADLINE, |state| !state.tabs.is_empty()).await;
            // So that the blank page's events do not pass for those of the next.
            let blank = shared.front()?;
            shared.ping(&blank).await?;
        }
        let went = shared.navigate(address).await;
        if matches!(went, Err(Error::Page(_))) {
            self.settle().await;
        }
        went
    }

    fn bring_to_front(&self, number: u32) -> Result<(), Error> {
        self.shared.change(|state| {
            let place = state.tabs.iter().position(|tab| tab.number == number);
            let place = place.ok_or_else(|| Error::Refused(format!("there is no tab {number}")))?;
            let tab = state.tabs.remove(place);
            self.shared.wire.post(Some(&tab.session), BringToFrontParams::default());
            state.tabs.push(tab);
            self.shared.aim_camera(state);
            Ok(())
        })
    }

    /// For all tabs, in CSS pixels. What is not given stays.
    pub fn resize(&self, width: Option<u32>, height: Option<u32>) {
        self.shared.change(|state| {
            let old = state.size;
            state.size =
                Size { width: width.unwrap_or(old.width), height: height.unwrap_or(old.height) };
            state.tabs.iter().for_each(|tab| self.shared.resize(&tab.session, state.size));
        });
    }

    pub(crate) async fn settle(&self) {
        sleep(REACTION).await;
        // On a busy machine the page may not have run meanwhile. It answers after all that it has to tell.
        if let Ok(Some(tab)) = self.readable_tab() {
            let _ = timeout(SIGN_OF_LIFE, self.shared.ping(&tab)).await;
        }
        let is_at_rest = |state: &State| {
            state.downloads.names().next().is_none()
                && state.tabs.last().is_none_or(|tab| tab.load == Load::Done)
        };
        self.shared.wait_for(LOADING, is_at_rest).await;
    }

    /// After [`Error::Silent`]: stops the page's loading, and gives up a tab or a browser that is stuck.
    pub async fn recover(&self) {
        let shared = &self.shared;
        let version = shared.wire.call_as::<Value>(None, GetVersionParams::default());
        if timeout(SIGN_OF_LIFE, version).await.is_err() {
            return shared.end();
        }
        let Ok(tab) = shared.front() else { return };
        shared.wire.post(Some(&tab), StopLoadingParams::default());
        if timeout(SIGN_OF_LIFE, shared.ping(&tab)).await.is_err() {
            shared
                .change(|state| shared.close(state, &tab, "was stuck in a script, and was closed"));
        }
    }

    /// Runs a script as a console does, and gives its last value.
    pub async fn evaluate(&self, script: &str) -> Result<String, Error> {
        let tab = self.shared.front()?;
        let evaluate = EvaluateParams {
            await_promise: Some(true),
            repl_mode: Some(true),
            user_gesture: Some(true),
            ..EvaluateParams::new(script)
        };
        let result = result_of(self.shared.wire.call_as(Some(&tab), evaluate).await?)?;
        let value = match result["objectId"].as_str() {
            Some(object) => {
                let limit = vec![Value::from(RESULT_BYTES + 1)];
                self.run_on(&tab, object, include_str!("scripts/show.js"), limit).await?
            }
            None => show(&result),
        };
        self.settle().await;
        Ok(shorten(&value, RESULT_BYTES))
    }

    /// Calls a function that returns a string, with an object as `this`.
    pub(crate) async fn run_on(
        &self,
        tab: &SessionId,
        object: &str,
        function: &str,
        arguments: Vec<Value>,
    ) -> Result<String, Error> {
        Ok(text(&self.call_on(tab, object, function, arguments).await?["value"]).to_owned())
    }

    /// As `run_on`, for a result of any kind, which it gives as a `RemoteObject`.
    pub(crate) async fn call_on(
        &self,
        tab: &SessionId,
        object: &str,
        function: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, Error> {
        let argument = |value| CallArgument { value: Some(value), ..Default::default() };
        let call = CallFunctionOnParams {
            object_id: Some(RemoteObjectId::new(object)),
            arguments: Some(arguments.into_iter().map(argument).collect()),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(function)
        };
        result_of(self.shared.wire.call_as(Some(tab), call).await?)
    }

    /// A PNG, or a JPEG if that would be large.
    pub async fn screenshot(&self, is_whole_page: bool) -> Result<Vec<u8>, Error> {
        let (wire, tab) = (&self.shared.wire, self.shared.front()?);
        let mut capture = CaptureScreenshotParams::default();
        if is_whole_page {
            let metrics: Value =
                wire.call_as(Some(&tab), GetLayoutMetricsParams::default()).await?;
            let [width, height] = ["width", "height"].map(|side| {
                let pixels = metrics["cssContentSize"][side].as_f64().unwrap_or_default();
                pixels.clamp(1.0, MAX_SCREENSHOT_PIXELS)
            });
            capture.clip = Some(Viewport { x: 0.0, y: 0.0, width, height, scale: 1.0 });
            capture.capture_beyond_viewport = Some(true);
        }
        let mut encoded = String::from(wire.call(Some(&tab), capture.clone()).await?.data);
        if encoded.len() / 4 * 3 > MAX_PNG_BYTES {
            (capture.format, capture.quality) = (Some(CaptureScreenshotFormat::Jpeg), Some(70));
            encoded = wire.call(Some(&tab), capture).await?.data.into();
        }
        BASE64_STANDARD
            .decode(encoded)
            .map_err(|_| Error::Refused("the screenshot is damaged".into()))
    }
}

impl Shared {
    pub(crate) fn front(&self) -> Result<SessionId, Error> {
        self.state.borrow().front().map(|tab| tab.session.clone())
    }

    /// Returns when the server has answered.
    pub(crate) async fn navigate(&self, address: &Address) -> Result<(), Error> {
        let tab = self.front()?;
        let went = self.wire.call(Some(&tab), NavigateParams::new(address.as_str())).await?;
        match went.error_text.filter(|why| !why.is_empty() && went.is_download != Some(true)) {
            None => Ok(()),
            Some(why) => {
                self.change(|state| state.console.failed(address.as_str(), &why));
                let url = shorten(address.as_str(), 300);
                Err(Error::Page(format!("{url} did not load: {}", shorten(&why, 100))))
            }
        }
    }

    async fn ping(&self, tab: &SessionId) -> Result<(), Error> {
        self.wire.call_as::<Value>(Some(tab), EvaluateParams::new("0")).await.map(drop)
    }

    /// Of the tab in front. A browser does not announce every new title.
    pub(crate) async fn ask_for_title(&self) {
        let target_id = self.state.borrow().tabs.last().map(|tab| tab.target.clone());
        if target_id.is_some()
            && let Ok(answer) = self.wire.call(None, GetTargetInfoParams { target_id }).await
        {
            self.state.send_if_modified(|state| state.learn(&answer.target_info));
        }
    }

    /// As [`Destination::History`], without waiting for the page.
    pub(crate) async fn travel(&self, steps: i32) -> Result<(), Error> {
        let tab = self.front()?;
        if steps == 0 {
            self.wire.post(Some(&tab), ReloadParams::default());
            return Ok(());
        }
        let history = GetNavigationHistoryParams::default();
        let history: Value = self.wire.call_as(Some(&tab), history).await?;
        let place =
            history["currentIndex"].as_u64().and_then(|it| it.checked_add_signed(steps.into()));
        let entry = place.and_then(|place| history["entries"][place as usize]["id"].as_i64());
        let entry = entry.ok_or_else(|| Error::Refused("the tab's history ends here".into()))?;
        self.wire.post(Some(&tab), NavigateToHistoryEntryParams::new(entry));
        Ok(())
    }
}

/// The `RemoteObject` in the answer to a script, or what the script has thrown.
fn result_of(mut answer: Value) -> Result<Value, Error> {
    match answer.get("exceptionDetails") {
        Some(details) => Err(Error::Page(shorten(&exception(details), 2_000))),
        None => Ok(answer.get_mut("result").map(Value::take).unwrap_or_default()),
    }
}
