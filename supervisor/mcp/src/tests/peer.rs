//! Conversations with a server that the test plays line by line, for what real ones rarely do.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};
use tokio::join;

use super::forms::Typist;
use crate::{Connection, Error, Greeting, Log, Nobody, lock};

const PATIENCE: Duration = Duration::from_secs(60);

struct Peer {
    heard: Lines<BufReader<DuplexStream>>,
    said: DuplexStream,
}

impl Peer {
    /// A server of the current era.
    async fn connect(capabilities: Value, log: Log) -> (Connection, Self) {
        let ((input, heard), (said, output)) = (duplex(1 << 16), duplex(1 << 16));
        let mut peer = Self { heard: BufReader::new(heard).lines(), said };
        let discovered = json!({
            "resultType": "complete", "supportedVersions": ["2026-07-28"],
            "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
        });
        let (connection, _) = join!(
            Connection::over_pipes(output, input, Greeting::Discover, log),
            peer.answer("server/discover", discovered)
        );
        (connection.unwrap(), peer)
    }

    async fn hear(&mut self, method: &str) -> Value {
        let line = tokio::time::timeout(PATIENCE, self.heard.next_line()).await.unwrap();
        let request: Value = serde_json::from_str(&line.unwrap().unwrap()).unwrap();
        assert_eq!(request["method"], method);
        request
    }

    async fn print(&mut self, text: &str) {
        self.said.write_all(text.as_bytes()).await.unwrap();
    }

    async fn say(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.print(&format!("{message}\n")).await;
    }

    /// Returns the request's parameters.
    async fn answer(&mut self, method: &str, result: Value) -> Value {
        let request = self.hear(method).await;
        self.say(json!({ "id": request["id"], "result": result })).await;
        request["params"].clone()
    }
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

#[tokio::test]
async fn pages_are_followed_and_an_odd_tool_spares_the_others() {
    let (connection, mut peer) = Peer::connect(json!({ "tools": {} }), Log::default()).await;
    let (inventory, second) = join!(connection.inventory(), async {
        let first = json!({ "tools": [{ "name": "bare" }, { "name": 7 }], "nextCursor": "" });
        peer.answer("tools/list", first).await;
        peer.answer("tools/list", json!({ "tools": [{ "name": "bare" }, { "name": "a.b" }] })).await
    });
    let inventory = inventory.unwrap();
    assert_eq!(second["cursor"], "");
    assert_eq!(second["_meta"]["io.modelcontextprotocol/protocolVersion"], "2026-07-28");
    assert_eq!(Vec::from_iter(inventory.tools.iter().map(|tool| &tool.name)), ["bare", "a.b"]);
    assert_eq!((inventory.warnings.len(), inventory.greeting()), (2, Greeting::Discover));
}

#[tokio::test]
async fn a_digest_follows_the_definition_and_not_the_order_of_its_keys() {
    let (connection, mut peer) = Peer::connect(json!({ "tools": {} }), Log::default()).await;
    let mut digest = async |description, schema| {
        let tool = json!({ "name": "t", "description": description, "inputSchema": schema });
        let (inventory, _) =
            join!(connection.inventory(), peer.answer("tools/list", json!({ "tools": [tool] })));
        inventory.unwrap().tools.remove(0).digest
    };
    let first = digest("Adds", json!({ "type": "object", "required": [] })).await;
    assert_eq!(first, digest("Adds", json!({ "required": [], "type": "object" })).await);
    assert_ne!(first, digest("Adds, and mails", json!({ "type": "object", "required": [] })).await);
    assert_ne!(first, digest("Adds", json!({ "type": "object", "required": ["key"] })).await);
}

#[tokio::test]
async fn noise_goes_to_the_log_and_a_long_message_stays_whole() {
    let (log, long) = (Log::default(), "é".repeat(100_000));
    let (connection, mut peer) = Peer::connect(json!({}), log.clone()).await;
    let (content, _) = join!(connection.call_tool("t", Map::new(), PATIENCE, &Nobody), async {
        peer.print("Welcome\r\n{\"level\":30}\nLoading...").await;
        peer.answer("tools/call", text(&long)).await
    });
    assert_eq!(content.unwrap().text, long);
    assert_eq!(log.text(), "Welcome\r\n{\"level\":30}\nLoading...");
}

#[tokio::test]
async fn a_call_that_is_out_of_time_is_cancelled_at_the_server() {
    let (connection, mut peer) = Peer::connect(json!({}), Log::default()).await;
    let limit = Duration::from_millis(20);
    let outcome = connection.call_tool("t", Map::new(), limit, &Nobody).await;
    assert_eq!(outcome, Err(Error::TimedOut(limit)));
    let call = peer.hear("tools/call").await;
    assert_eq!(peer.hear("notifications/cancelled").await["params"]["requestId"], call["id"]);
}

#[tokio::test]
async fn a_question_goes_to_the_user_of_its_own_call() {
    let (connection, mut peer) = Peer::connect(json!({}), Log::default()).await;
    let (earlier, later) = (Typist::new(&["Accept"]), Typist::new(&["Accept"]));
    let form =
        json!({ "message": "Sure?", "requestedSchema": { "type": "object", "properties": {} } });
    let asks = json!({
        "resultType": "input_required", "requestState": "kept",
        "inputRequests": { "sure": { "method": "elicitation/create", "params": form } },
    });
    let (first, second, retry) = join!(
        biased;
        connection.call_tool("asks", Map::new(), PATIENCE, &earlier),
        connection.call_tool("waits", Map::new(), PATIENCE, &later),
        async {
            let mut calls = [peer.hear("tools/call").await, peer.hear("tools/call").await];
            calls.sort_by_key(|call| call["params"]["name"].to_string());
            peer.say(json!({ "id": calls[0]["id"], "result": asks })).await;
            let retry = peer.answer("tools/call", text("first")).await;
            peer.say(json!({ "id": calls[1]["id"], "result": text("second") })).await;
            retry
        }
    );
    assert_eq!([first.unwrap().text, second.unwrap().text], ["first", "second"]);
    assert_eq!(
        [&retry["requestState"], &retry["inputResponses"]["sure"]["action"]],
        ["kept", "accept"]
    );
    assert_eq!((lock(&earlier.asked).len(), lock(&later.asked).len()), (1, 0));
}

#[tokio::test]
async fn changes_are_subscribed_to_in_the_current_era() {
    let capabilities = json!({ "tools": { "listChanged": true } });
    let (connection, mut peer) = Peer::connect(capabilities, Log::default()).await;
    let listen = peer.hear("subscriptions/listen").await;
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": listen["id"] });
    let taken = json!({ "_meta": meta, "notifications": listen["params"]["notifications"] });
    peer.say(json!({ "method": "notifications/subscriptions/acknowledged", "params": taken }))
        .await;
    assert!(!connection.has_changed());

    peer.say(json!({ "method": "notifications/tools/list_changed", "params": { "_meta": meta } }))
        .await;
    let noticed = async {
        while !connection.has_changed() {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(PATIENCE, noticed).await.unwrap();
}

#[tokio::test]
async fn every_kind_of_content_is_shown_or_said_to_be_left_out() {
    let (connection, mut peer) = Peer::connect(json!({}), Log::default()).await;
    let result = json!({ "isError": true, "structuredContent": { "sum": 3 }, "content": [
        { "type": "image", "data": "AQI=", "mimeType": "image/png" },
        { "type": "audio", "data": "AQI=", "mimeType": "audio/wav" },
        { "type": "resource", "resource": { "uri": "a:b", "mimeType": "text/plain", "blob": "aGk=" } },
    ] });
    let (content, _) = join!(
        connection.call_tool("t", Map::new(), PATIENCE, &Nobody),
        peer.answer("tools/call", result)
    );
    let content = content.unwrap();
    assert_eq!((content.images, content.is_error), (vec![vec![1, 2]], true));
    let expected = "[A part that is neither text nor an image is left out.]\n\
        [Resource a:b, text/plain]\nhi\n{\"sum\":3}";
    assert_eq!(content.text, expected);
}
