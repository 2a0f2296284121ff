//! What a command can cost the supervisor.

use std::io;

use stell_proxy::{MAX_CONNECTIONS, MAX_HEAD_BYTES, Upstream};

use crate::bench::{Proxy, Server, assert_reply};

#[tokio::test]
async fn an_endless_head_is_cut_off() -> io::Result<()> {
    let proxy = Proxy::start(&[], Upstream::default()).await?;
    let start = "GET http://refused.test/ HTTP/1.1\r\nX-Long: ";
    let mut long = proxy.connect().await?;
    long.send(&format!("{start}{}\r\n\r\n", "a".repeat(MAX_HEAD_BYTES / 2))).await?;
    assert_reply(&long.message().await?, 403, "");

    let mut endless = proxy.connect().await?;
    endless.send(&format!("{start}{}", "a".repeat(MAX_HEAD_BYTES - start.len()))).await?;
    assert_reply(&endless.message().await?, 431, "");
    Ok(())
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_for_a_place() -> io::Result<()> {
    let proxy = Proxy::start(&[], Upstream::default()).await?;
    let request = "GET http://refused.test/";
    let mut holders = Vec::new();
    for _ in 0..MAX_CONNECTIONS {
        let mut holder = proxy.request(request).await?;
        holder.message().await?;
        holders.push(holder);
    }
    let mut late = proxy.request(request).await?;
    // Each of these round trips is a chance to serve the late one too soon.
    for holder in &mut holders {
        holder.send(&format!("{request} HTTP/1.1\r\n\r\n")).await?;
        holder.message().await?;
    }
    assert_eq!(proxy.events().await.len(), 2 * MAX_CONNECTIONS);

    holders.pop();
    assert_reply(&late.message().await?, 403, "");
    Ok(())
}

#[tokio::test]
async fn dropping_the_proxy_ends_its_tunnels() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut client = proxy.request(&format!("CONNECT {}", server.named("a.test"))).await?;
    assert_reply(&client.message().await?, 200, "");
    let mut far = server.accept().await?;
    far.send("open\n").await?;
    assert_eq!(client.line().await?, "open\n");

    proxy.task.abort();
    assert_eq!([client.rest().await?, far.rest().await?], ["", ""]);
    Ok(())
}
