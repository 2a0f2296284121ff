//! `BrowserService`.

use std::sync::Arc;

use futures::stream::{self, BoxStream, Stream, StreamExt};
use stell_browser::Watcher;
use stell_proto::v1::browser_input::Input;
use stell_proto::v1::browser_service_server::{BrowserService, BrowserServiceServer};
use stell_proto::v1::{
    BrowserView, SendBrowserInputRequest, SendBrowserInputResponse, TakeOverBrowserRequest,
    TakeOverBrowserResponse, WatchBrowserRequest, WatchBrowserResponse,
};
use stell_proto::{Problem, SessionId};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

use super::{Api, Reply};
use crate::browser::Running;
use crate::supervisor::Supervisor;

const MAX_INPUTS: usize = 256;
const MAX_TEXT_BYTES: usize = 64 << 10;

pub(super) fn add(routes: &mut RoutesBuilder, api: Api) {
    routes.add_service(BrowserServiceServer::new(api));
}

impl BrowserService for Api {
    type WatchBrowserStream = BoxStream<'static, Result<WatchBrowserResponse, Status>>;
    type TakeOverBrowserStream = BoxStream<'static, Result<TakeOverBrowserResponse, Status>>;

    async fn watch_browser(
        &self,
        request: Request<WatchBrowserRequest>,
    ) -> Reply<Self::WatchBrowserStream> {
        self.refuse_if_stopping()?;
        let session = self.0.sessions.find(&request.into_inner().session)?.id.clone();
        let views = all_views(self.0.clone(), session)
            .take_until(self.0.stopping.clone().cancelled_owned());
        // So that the client goes on with the next supervisor.
        let stopped = Status::unavailable("the supervisor is stopping");
        let responses = views.map(|view| WatchBrowserResponse { view: Some(view) }).map(Ok);
        Ok(Response::new(responses.chain(stream::iter([Err(stopped)])).boxed()))
    }

    async fn take_over_browser(
        &self,
        request: Request<TakeOverBrowserRequest>,
    ) -> Reply<Self::TakeOverBrowserStream> {
        let running = self.browser_of(&request.into_inner().session)?;
        let (watcher, mut control) =
            running.process.browser.take_over().map_err(Problem::failed)?;
        let response = move |view| TakeOverBrowserResponse {
            view: Some(view),
            control: std::mem::take(&mut control),
        };
        Ok(Response::new(views(watcher).map(response).map(Ok).boxed()))
    }

    async fn send_browser_input(
        &self,
        request: Request<SendBrowserInputRequest>,
    ) -> Reply<SendBrowserInputResponse> {
        let SendBrowserInputRequest { session, control, inputs } = request.into_inner();
        if inputs.len() > MAX_INPUTS {
            return Err(
                Problem::invalid(format!("send at most {MAX_INPUTS} inputs at once")).into()
            );
        }
        let inputs: Vec<_> =
            inputs.into_iter().map(|it| checked(it.input)).collect::<Result<_, _>>()?;
        let running = self.browser_of(&session)?;
        for input in inputs {
            running.process.browser.obey(&control, input).await.map_err(Problem::failed)?;
        }
        Ok(SendBrowserInputResponse {}.into())
    }
}

impl Api {
    fn browser_of(&self, session: &str) -> Result<Arc<Running>, Problem> {
        let id = self.0.sessions.find(session)?.id.clone();
        self.0.browsers.of(&id).ok_or_else(|| {
            Problem::failed(format!("session {id} has no browser now"))
                .hint("one starts when its agent opens a page")
        })
    }
}

fn checked(input: Option<Input>) -> Result<Input, Problem> {
    let is_sound = |input: &Input| match input {
        Input::Text(text) | Input::Url(text) => text.len() <= MAX_TEXT_BYTES,
        Input::Answer(answer) => answer.text.len() <= MAX_TEXT_BYTES,
        _ => true,
    };
    input.filter(is_sound).ok_or_else(|| {
        Problem::invalid(format!(
            "an input is empty, or has over {} KiB of text",
            MAX_TEXT_BYTES >> 10
        ))
    })
}

fn views(watcher: Watcher) -> impl Stream<Item = BrowserView> + Send {
    stream::unfold(watcher, |mut watcher| async move { Some((watcher.next().await?, watcher)) })
}

/// Of one browser after another, with an empty view for each time without.
fn all_views(
    supervisor: Arc<Supervisor>,
    session: SessionId,
) -> impl Stream<Item = BrowserView> + Send {
    let at_first = supervisor.browsers.of(&session).is_none().then(BrowserView::default);
    let watchers = stream::unfold((supervisor, session), |(supervisor, session)| async move {
        let watcher = supervisor.browsers.watch(&session).await;
        Some((watcher, (supervisor, session)))
    });
    let of_one = |watcher| views(watcher).chain(stream::iter([BrowserView::default()]));
    stream::iter(at_first).chain(watchers.flat_map(of_one))
}
