//! Through the user's own proxy.

use std::io;

use stell_proxy::Upstream;

use crate::bench::{Proxy, Server, assert_reply};

fn through(next: &Server) -> Upstream {
    let url = format!("http://me:sesame@{}", next.named("proxy.test"));
    Upstream::from_environment(
        &["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name.into(), url.clone())).into(),
    )
}

const CREDENTIALS: &str = "Proxy-Authorization: Basic bWU6c2VzYW1l\r\n";

#[tokio::test]
async fn a_tunnel_is_asked_for_by_name_with_the_users_credentials() -> io::Result<()> {
    let next = Server::start().await?;
    let proxy = Proxy::start(&[], through(&next)).await?;
    let mut client = proxy.request("CONNECT unknown.test:443").await?;

    let mut far = next.accept().await?;
    let request = far.message().await?;
    assert!(request.starts_with("CONNECT unknown.test:443 ") && request.contains(CREDENTIALS));
    far.send("HTTP/1.1 200 OK\r\n\r\nhello\n").await?;
    assert_reply(&client.message().await?, 200, "");
    assert_eq!(client.line().await?, "hello\n");
    client.send("back\n").await?;
    assert_eq!(far.line().await?, "back\n");
    Ok(())
}

#[tokio::test]
async fn a_plain_request_keeps_its_whole_url() -> io::Result<()> {
    let next = Server::start().await?;
    let proxy = Proxy::start(&[], through(&next)).await?;
    let mut client = proxy.request("GET http://unknown.test/a").await?;
    let request = next.answer("done").await?;
    assert!(request.starts_with("GET http://unknown.test/a ") && request.contains(CREDENTIALS));
    assert_reply(&client.message().await?, 200, "done");
    Ok(())
}

#[tokio::test]
async fn the_next_proxys_refusal_is_reported_without_the_password() -> io::Result<()> {
    let next = Server::start().await?;
    let proxy = Proxy::start(&[], through(&next)).await?;
    let mut client = proxy.request("CONNECT unknown.test:443").await?;
    let mut far = next.accept().await?;
    far.message().await?;
    far.send("HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n").await?;

    let reply = client.message().await?;
    assert_reply(&reply, 502, "answered 407");
    assert!(!reply.contains("sesame"));
    Ok(())
}

#[tokio::test]
async fn loopback_is_still_checked_and_then_dialled_directly() -> io::Result<()> {
    let (next, server) = (Server::start().await?, Server::start().await?);
    let proxy = Proxy::start(&[&server], through(&next)).await?;
    let mut client = proxy.request(&format!("CONNECT {}", next.named("a.test"))).await?;
    assert_reply(&client.message().await?, 403, "loopback");

    let _client = proxy.request(&format!("GET http://{}/", server.named("a.test"))).await?;
    assert!(!server.answer("").await?.contains(CREDENTIALS));
    Ok(())
}
