//! What the browser tells unasked. Each event is dealt with at once, and none waits for an answer.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::browser_protocol::browser::CancelDownloadParams;
use chromiumoxide_cdp::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::fetch::{
    ContinueRequestParams, FailRequestParams, RequestId,
};
use chromiumoxide_cdp::cdp::browser_protocol::network::ErrorReason;
use chromiumoxide_cdp::cdp::browser_protocol::page::{
    self, HandleJavaScriptDialogParams, ScreencastFrameAckParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::target::{
    CloseTargetParams, EventAttachedToTarget, EventDetachedFromTarget, EventTargetInfoChanged,
    SessionId,
};
use chromiumoxide_cdp::cdp::browser_protocol::{inspector, log};
use chromiumoxide_cdp::cdp::js_protocol::runtime::{self, RunIfWaitingForDebuggerParams};
use serde::de::DeserializeOwned;
use serde_json::Value;
use stell_proto::v1::BrowserDialog;
use tokio::sync::mpsc;

use crate::downloads::Ending;
use crate::state::{Load, Size, State, Tab};
use crate::wire::Event;
use crate::{Address, FileGate, Shared, shorten, text};

const MAX_TABS: usize = 8;

/// Under gRPC's default message size.
const MAX_PICTURE_BYTES: usize = 3 << 20;
/// A tab's ids are kept, and sent back with every command.
pub(crate) const MAX_ID_BYTES: usize = 100;
const MAX_PATH_BYTES: usize = 4 << 10;

/// A request for a file, which waits.
pub(crate) type Paused = (RequestId, Option<PathBuf>);

impl Event<'_> {
    fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

impl Shared {
    pub(crate) fn hear(&self, event: Event<'_>, pause: &mpsc::Sender<Paused>) {
        self.change(|state| match &event.session {
            Some(session) => self.hear_of_tab(state, session, &event),
            None => self.hear_of_browser(state, &event, pause),
        });
    }

    fn hear_of_browser(
        &self,
        state: &mut State,
        event: &Event<'_>,
        pause: &mpsc::Sender<Paused>,
    ) -> Option<()> {
        match event.method {
            EventAttachedToTarget::IDENTIFIER => self.welcome(state, event.read()?),
            EventDetachedFromTarget::IDENTIFIER => {
                let EventDetachedFromTarget { session_id } = event.read()?;
                self.close(state, &session_id, "has closed itself");
            }
            EventTargetInfoChanged::IDENTIFIER => {
                state.learn(&event.read::<EventTargetInfoChanged>()?.target_info);
            }
            "Fetch.requestPaused" => {
                let paused: Value = event.read()?;
                let id = RequestId::new(shorten(text(&paused["requestId"]), MAX_ID_BYTES));
                // Never shortened, or one file would be judged and another loaded.
                let address = Address::parse(text(&paused["request"]["url"])).ok();
                let path = address.and_then(|address| address.file());
                let path = path.filter(|path| path.as_os_str().len() <= MAX_PATH_BYTES);
                if pause.try_send((id.clone(), path)).is_err() {
                    self.wire.post(None, FailRequestParams::new(id, ErrorReason::Failed));
                }
            }
            "Browser.downloadWillBegin" => {
                let ending = state.downloads.begin(event.read()?)?;
                self.end_download(state, ending);
            }
            "Browser.downloadProgress" => {
                let ending = state.downloads.advance(event.read()?)?;
                self.end_download(state, ending);
            }
            _ => {}
        }
        None
    }

    fn end_download(&self, state: &mut State, Ending { news, cancel }: Ending) {
        if let Some(guid) = cancel {
            let browser_context_id = self.context.get().cloned();
            self.wire.post(None, CancelDownloadParams { guid, browser_context_id });
        }
        state.tell(news);
    }

    fn hear_of_tab(&self, state: &mut State, session: &SessionId, event: &Event<'_>) -> Option<()> {
        let (params, tab) = (event.read::<Value>()?, state.tab(session)?);
        // A tab's own frame has its id.
        let frame = params.get("frameId").unwrap_or(&params["frame"]["id"]);
        let is_main = text(frame) == AsRef::<str>::as_ref(&tab.target);
        match event.method {
            "Page.frameStartedLoading" if is_main => tab.load = Load::Requested,
            "Page.frameNavigated" if is_main => {
                tab.load = Load::Arriving;
                tab.forget_document();
            }
            "Page.navigatedWithinDocument" if is_main && tab.load == Load::Requested => {
                tab.load = Load::Arriving;
            }
            "Page.frameStoppedLoading" if is_main => tab.load = Load::Done,
            "Page.javascriptDialogOpening" => self.meet_dialog(state, session, &params),
            "Page.javascriptDialogClosed" => state.forget_dialog(session),
            "Page.screencastFrame" => {
                let seen = ScreencastFrameAckParams::new(params["sessionId"].as_i64()?);
                self.wire.post(Some(session), seen);
                let picture = BASE64_STANDARD.decode(text(&params["data"])).ok()?;
                if state.filmed.as_ref() == Some(session) && picture.len() <= MAX_PICTURE_BYTES {
                    state.picture = Some(picture.into());
                }
            }
            "Runtime.consoleAPICalled" => state.console.called(session, &params),
            "Runtime.exceptionThrown" => state.console.thrown(session, &params["exceptionDetails"]),
            "Log.entryAdded" => state.console.logged(&params["entry"]),
            "Inspector.targetCrashed" => self.close(state, session, "has crashed, and was closed"),
            _ => {}
        }
        None
    }

    /// A new tab waits until it has been told all this, so that nothing in it goes unheard.
    fn welcome(&self, state: &mut State, attached: EventAttachedToTarget) {
        let EventAttachedToTarget { session_id: session, target_info: info, .. } = attached;
        let ids: [&str; 2] = [session.as_ref(), info.target_id.as_ref()];
        if ids.iter().any(|id| id.len() > MAX_ID_BYTES) {
            return;
        }
        let tab = Some(&session);
        self.wire.post(tab, page::EnableParams::default());
        self.wire.post(tab, runtime::EnableParams::default());
        self.wire.post(tab, log::EnableParams::default());
        self.wire.post(tab, inspector::EnableParams::default());
        self.wire.post(tab, SetFocusEmulationEnabledParams::new(true));
        self.resize(&session, state.size);
        self.wire.post(tab, RunIfWaitingForDebuggerParams::default());

        if state.tabs.len() == MAX_TABS {
            let oldest = state.tabs[0].session.clone();
            self.close(state, &oldest, "was closed, to make room for another");
        }
        state.tabs_opened += 1;
        let number = state.tabs_opened;
        let mut tab = Tab::new(number, session, &info);
        if info.opener_id.is_some() {
            tab.load = Load::Requested;
            state.tell(format!("The page has opened tab {number}, which is now in front."));
        }
        state.tabs.push(tab);
        self.aim_camera(state);
    }

    pub(crate) fn resize(&self, tab: &SessionId, Size { width, height }: Size) {
        self.wire.post(Some(tab), SetDeviceMetricsOverrideParams::new(width, height, 1.0, false));
    }

    /// `fate` follows the tab's name in the news.
    pub(crate) fn close(&self, state: &mut State, session: &SessionId, fate: &str) {
        let Some(place) = state.tabs.iter().position(|tab| tab.session == *session) else { return };
        let tab = state.tabs.remove(place);
        state.forget_dialog(session);
        self.wire.abandon(session);
        self.wire.post(None, CloseTargetParams::new(tab.target));
        state.tell(format!("Tab {} {fate}.", tab.number));
        self.aim_camera(state);
    }

    /// A dialog stops its page, so only a user who has taken over is given time to answer.
    fn meet_dialog(&self, state: &mut State, session: &SessionId, opened: &Value) {
        let kind = shorten(text(&opened["type"]), 20);
        let message = shorten(text(&opened["message"]), 2_000);
        if let Some(hold) = state.hold.as_mut().filter(|hold| hold.dialog.is_none()) {
            hold.dialog = Some((session.clone(), BrowserDialog { kind, message }));
            return;
        }
        let accept = state.consent.is_some() || matches!(&*kind, "alert" | "beforeunload");
        let prompt_text = state.consent.clone();
        self.wire.post(Some(session), HandleJavaScriptDialogParams { accept, prompt_text });
        let fate =
            if accept { "accepted" } else { "dismissed (see browser_click's accept_dialog)" };
        state.tell(format!("A dialog was {fate}: {kind} {message:?}"));
    }

    pub(crate) async fn judge_files(&self, mut paused: mpsc::Receiver<Paused>, gate: &FileGate) {
        while let Some((id, path)) = paused.recv().await {
            let verdict = match path {
                Some(path) => gate(path).await,
                None => Err("its URL names no file of this machine".to_owned()),
            };
            match verdict {
                Ok(()) => self.wire.post(None, ContinueRequestParams::new(id)),
                Err(why) => {
                    self.change(|state| state.tell(format!("A file was not loaded: {why}")));
                    self.wire.post(None, FailRequestParams::new(id, ErrorReason::AccessDenied))
                }
            };
        }
    }
}
