//! Plain HTTP.

use std::io;

use stell_proxy::Upstream;

use crate::bench::{Proxy, Server, assert_reply};

#[tokio::test]
async fn a_request_arrives_as_if_sent_directly_to_the_admitted_host() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let host = server.named("a.test");
    let mut client = proxy.connect().await?;
    let headers = "Host: refused.test\r\nProxy-Authorization: secret\r\nConnection: X-Hop\r\n\
        X-Hop: secret\r\nX-Kept: yes\r\nContent-Length: 4";
    client.send(&format!("POST http://{host}/a?b=c HTTP/1.1\r\n{headers}\r\n\r\nbody")).await?;

    let request = server.answer("done").await?;
    assert!(request.starts_with("POST /a?b=c HTTP/1.1\r\n") && request.ends_with("\r\nbody"));
    assert!(request.contains(&format!("Host: {host}\r\n")) && request.contains("X-Kept: yes"));
    assert!(!request.contains("secret") && !request.contains("refused"), "{request}");
    assert_reply(&client.message().await?, 200, "done");
    Ok(())
}

#[tokio::test]
async fn each_request_on_a_connection_is_checked_even_when_pipelined() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let get = |host| format!("GET http://{}/{host} HTTP/1.1\r\n\r\n", server.named(host));
    let mut client = proxy.connect().await?;
    client.send(&["a.test", "refused.test", "b.test"].map(get).concat()).await?;

    assert!(server.answer("first").await?.starts_with("GET /a.test "));
    assert!(server.answer("third").await?.starts_with("GET /b.test "));
    assert_reply(&client.message().await?, 200, "first");
    assert_reply(&client.message().await?, 403, "refused.test");
    assert_reply(&client.message().await?, 200, "third");
    Ok(())
}

#[tokio::test]
async fn a_response_is_passed_on_while_it_is_still_being_written() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut client = proxy.request(&format!("GET http://{}", server.named("a.test"))).await?;
    let mut far = server.accept().await?;
    assert!(far.message().await?.starts_with("GET / HTTP/1.1"));
    far.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n").await?;

    assert_reply(&client.message().await?, 200, "chunked");
    assert_eq!([client.line().await?, client.line().await?], ["5\r\n", "first\r\n"]);
    Ok(())
}

#[tokio::test]
async fn a_server_that_hangs_up_is_reported() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut client = proxy.request(&format!("GET http://{}/", server.named("a.test"))).await?;
    server.accept().await?.message().await?;
    assert_reply(&client.message().await?, 502, "broke off");
    Ok(())
}

#[tokio::test]
async fn what_is_not_a_proxy_request_never_reaches_the_gate() -> io::Result<()> {
    let proxy = Proxy::start(&[], Upstream::default()).await?;
    for request in ["GET /", "GET ftp://a.test/", "CONNECT a.test", "not HTTP at all"] {
        assert_reply(&proxy.request(request).await?.message().await?, 400, "");
    }
    assert!(proxy.events().await.is_empty());
    Ok(())
}
