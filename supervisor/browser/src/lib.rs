//! Driving a Chromium over the DevTools protocol, of which this knows only two byte streams.
//!
//! The browser runs others' code, so nothing that it says is trusted: each message has a greatest
//! size, each command a deadline, and all that is kept a limit. Commands have the types of
//! `chromiumoxide_cdp`. Where those would refuse an answer for a word that a newer Chromium has
//! learnt, only the fields in use are read.

mod address;
mod console;
mod downloads;
mod element;
mod events;
mod input;
mod logged;
mod outline;
mod page;
mod report;
mod state;
mod view;
mod wire;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::fetch;
use chromiumoxide_cdp::cdp::browser_protocol::target::{
    CreateBrowserContextParams, FilterEntry, SetAutoAttachParams, SetDiscoverTargetsParams,
    TargetFilter,
};
use futures::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

pub use self::address::{Address, Endpoint};
use self::downloads::Downloads;
pub use self::element::Gesture;
pub use self::input::Chord;
pub use self::page::Destination;
pub use self::report::Detail;
use self::state::State;
pub use self::view::Watcher;
use self::wire::Wire;

/// Requests for files that wait to be judged. Any more are refused.
const MAX_PAUSED: usize = 1_024;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// In stell's own words.
    #[error("{0}")]
    Refused(String),
    /// In words of which some may be a page's.
    #[error("{0}")]
    Page(String),
    #[error("the browser did not answer in time")]
    Silent,
    #[error("the tab was closed meanwhile")]
    Closed,
    #[error("the browser has ended")]
    Gone,
}

/// Decides whether a page may load a file. The error says why not.
pub type FileGate = Box<dyn Fn(PathBuf) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// How pages reach the world. Paths are as the browser sees them.
#[derive(Debug)]
pub struct Options {
    pub proxy: Option<String>,
    /// The hosts that are reached without it.
    pub direct: Vec<String>,
    pub downloads: PathBuf,
}

/// A browser, which is listened to until this is dropped.
#[derive(Debug)]
pub struct Browser {
    shared: Arc<Shared>,
    _listener: AbortOnDropHandle<()>,
}

/// What the listener, the agent's calls and the watchers have in common.
#[derive(Debug)]
struct Shared {
    wire: Wire,
    state: watch::Sender<State>,
    /// Of all its tabs. It is made once the browser is listened to.
    context: OnceLock<BrowserContextId>,
}

impl Browser {
    /// Takes charge of a browser that has just been started with `--remote-debugging-pipe`.
    pub async fn connect(
        output: impl AsyncRead + Send + Unpin + 'static,
        input: impl AsyncWrite + Send + Unpin + 'static,
        options: Options,
        files: FileGate,
    ) -> Result<Self, Error> {
        let Options { proxy, direct, downloads } = options;
        let (wire, outbox) = Wire::new();
        let state = watch::Sender::new(State::new(Downloads::into_folder(downloads.clone())));
        let shared = Arc::new(Shared { wire, state, context: OnceLock::new() });
        let (pause, paused) = mpsc::channel(MAX_PAUSED);
        let listener = shared.clone();
        let listener = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::select! {
                () = listener.wire.listen(output, |event| listener.hear(event, &pause)) => {}
                () = wire::speak(outbox, input) => {}
                () = listener.judge_files(paused, &files) => {}
            }
            listener.end();
        }));

        let context = CreateBrowserContextParams {
            proxy_server: Some(proxy.unwrap_or_else(|| "direct://".to_owned())),
            // The first takes back the exceptions that Chromium makes by itself.
            proxy_bypass_list: Some(format!("<-loopback>,{}", direct.join(","))),
            ..Default::default()
        };
        let context = shared.wire.call(None, context).await?.browser_context_id;
        shared.context.get_or_init(|| context);
        let browser = Self { shared, _listener: listener };
        browser.prepare(&downloads).await?;
        Ok(browser)
    }

    async fn prepare(&self, downloads: &Path) -> Result<(), Error> {
        let wire = &self.shared.wire;
        // Asked of the browser and not of a tab, this holds for every frame and worker.
        let files =
            fetch::RequestPattern { url_pattern: Some("file:*".into()), ..Default::default() };
        let files = fetch::EnableParams { patterns: Some(vec![files]), ..Default::default() };
        wire.call(None, files).await?;
        let downloads = SetDownloadBehaviorParams {
            behavior: SetDownloadBehaviorBehavior::Allow,
            browser_context_id: self.shared.context.get().cloned(),
            download_path: Some(downloads.to_string_lossy().into_owned()),
            events_enabled: Some(true),
        };
        wire.call(None, downloads).await?;
        let tabs = FilterEntry { exclude: None, r#type: Some("page".into()) };
        let filter = Some(TargetFilter::new(vec![tabs]));
        wire.call(None, SetDiscoverTargetsParams { discover: true, filter: filter.clone() })
            .await?;
        let attach = SetAutoAttachParams {
            auto_attach: true,
            wait_for_debugger_on_start: true,
            flatten: Some(true),
            filter,
        };
        wire.call(None, attach).await.map(drop)
    }

    pub fn has_ended(&self) -> bool {
        self.shared.state.borrow().has_ended
    }

    pub async fn ended(&self) {
        let _ = self.shared.state.subscribe().wait_for(|state| state.has_ended).await;
    }

    pub fn is_watched(&self) -> bool {
        self.shared.state.borrow().watchers > 0
    }

    /// Waits until no user has the browser, and says whether that came about in time.
    pub async fn wait_until_free(&self, patience: Duration) -> bool {
        self.shared.wait_for(patience, |state| state.hold.is_none()).await
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.shared.end();
    }
}

impl Shared {
    fn end(&self) {
        self.wire.hang_up();
        self.change(|state| state.has_ended = true);
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.state.send_modify(|state| result = Some(change(state)));
        result.expect("send_modify calls its closure")
    }

    /// Says whether it came true, or the browser ended, in time.
    async fn wait_for(&self, patience: Duration, is_true: impl Fn(&State) -> bool) -> bool {
        let mut states = self.state.subscribe();
        let wait = async move { states.wait_for(|it| it.has_ended || is_true(it)).await.is_ok() };
        timeout(patience, wait).await.unwrap_or(false)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first `limit` bytes or fewer, and a mark if there was more.
fn shorten(text: &str, limit: usize) -> String {
    match text.floor_char_boundary(limit) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// A string in a message, or nothing if it is not there.
fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_default()
}
