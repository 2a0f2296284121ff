//! A terminal as a WebSocket: its bytes in binary frames, and all else as JSON in text frames.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use stell_connection::Authorized;
use stell_proto::Problem;
use stell_proto::v1::terminal_service_client::TerminalServiceClient;
use stell_proto::v1::{
    OpenTerminalRequest, OpenTerminalResponse, ResizeTerminalRequest, WriteTerminalRequest,
};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tonic::{Code, Streaming};

use crate::Adapter;
use crate::refusal::Refusal;

const MAX_FRAME_BYTES: usize = 1 << 20;
/// While a shell takes no keys the socket is not read, so only a write shows that the page has left.
const PING_AFTER: Duration = Duration::from_secs(5);

type Screen = SplitSink<WebSocket, Message>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Control {
    Resize { columns: u32, rows: u32 },
}

/// A problem is told in a frame, because a page cannot read the answer to a refused upgrade.
pub(crate) fn serve(
    upgrade: WebSocketUpgrade,
    adapter: Arc<Adapter>,
    request: OpenTerminalRequest,
) -> Response {
    let upgrade = upgrade.max_message_size(MAX_FRAME_BYTES).max_frame_size(MAX_FRAME_BYTES);
    upgrade.on_upgrade(async move |socket| {
        let (mut screen, keyboard) = socket.split();
        // These fail only if the page has left.
        if let Err(problem) = relay(&adapter, request, &mut screen, keyboard).await {
            let _ = screen.send(text(&json!({"problem": Refusal(problem).to_json()}))).await;
        }
        let _ = screen.close().await;
    })
}

/// Both ways at once: a shell whose output is not read stops reading too.
async fn relay(
    adapter: &Adapter,
    request: OpenTerminalRequest,
    screen: &mut Screen,
    keyboard: SplitStream<WebSocket>,
) -> Result<(), Problem> {
    let mut service = adapter.connector.connect().await?.terminals();
    let responses = service.open_terminal(request).await?.into_inner();
    let (named, name) = oneshot::channel();
    tokio::select! {
        ended = show(responses, screen, named) => ended,
        left = pass_keys(keyboard, service, name) => left,
    }
}

async fn show(
    mut responses: Streaming<OpenTerminalResponse>,
    screen: &mut Screen,
    named: oneshot::Sender<String>,
) -> Result<(), Problem> {
    let mut named = Some(named);
    loop {
        let Ok(response) = timeout(PING_AFTER, responses.message()).await else {
            screen.send(Message::Ping(Default::default())).await.map_err(Problem::failed)?;
            continue;
        };
        let Some(response) = response? else { return Ok(()) };
        let OpenTerminalResponse { terminal, output, end, warnings } = response;
        named.take().map(|named| named.send(terminal));
        let output = (!output.is_empty()).then(|| Message::binary(output));
        let warnings = warnings.into_iter().map(|it| text(&json!({"warning": {"message": it}})));
        let end = end.map(|end| text(&json!({"exit": {"status": end.exit_status}})));
        for frame in output.into_iter().chain(warnings).chain(end) {
            screen.send(frame).await.map_err(Problem::failed)?;
        }
    }
}

async fn pass_keys(
    mut keyboard: SplitStream<WebSocket>,
    mut service: TerminalServiceClient<Authorized>,
    name: oneshot::Receiver<String>,
) -> Result<(), Problem> {
    let name = name.await.map_err(Problem::failed)?;
    while let Some(frame) = keyboard.try_next().await.map_err(Problem::invalid)? {
        let terminal = name.clone();
        let sent = match frame {
            Message::Binary(input) => {
                let request = WriteTerminalRequest { terminal, input: input.into() };
                service.write_terminal(request).await.map(drop)
            }
            Message::Text(json) => {
                let Control::Resize { columns, rows } = serde_json::from_str(&json)
                    .map_err(|error| Problem::invalid(format!("a text frame is wrong: {error}")))?;
                let request = ResizeTerminalRequest { terminal, columns, rows };
                service.resize_terminal(request).await.map(drop)
            }
            Message::Ping(_) | Message::Pong(_) | Message::Close(_) => Ok(()),
        };
        // Any other failure means that the shell has ended, which its output is about to say.
        if let Err(status) = sent
            && status.code() == Code::InvalidArgument
        {
            return Err(status.into());
        }
    }
    Ok(())
}

fn text(json: &Value) -> Message {
    Message::text(json.to_string())
}
