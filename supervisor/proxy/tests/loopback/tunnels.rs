//! `CONNECT`, and the checks that every request passes.

use std::io;

use stell_proxy::Upstream;

use crate::bench::{Proxy, Server, assert_reply};

#[tokio::test]
async fn a_tunnel_carries_early_bytes_and_outlasts_a_half_close() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut client = proxy.connect().await?;
    client.send(&format!("CONNECT {} HTTP/1.1\r\n\r\nearly", server.named("A.Test."))).await?;
    assert_reply(&client.message().await?, 200, "");
    client.send(" and late").await?;
    client.stop_sending().await?;

    let mut far = server.accept().await?;
    assert_eq!(far.rest().await?, "early and late");
    far.send("answer").await?;
    drop(far);
    assert_eq!(client.rest().await?, "answer");
    assert_eq!(proxy.events().await, ["admit a.test", "resolve a.test"]);
    Ok(())
}

#[tokio::test]
async fn a_refused_host_gets_the_gates_words_and_is_never_resolved() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut client = proxy.request(&format!("CONNECT {}", server.named("refused.test"))).await?;
    assert_reply(&client.message().await?, 403, "the user refused refused.test:");
    assert_eq!(proxy.events().await, ["admit refused.test"]);
    Ok(())
}

#[tokio::test]
async fn a_loopback_address_is_dialled_only_if_granted() -> io::Result<()> {
    let (granted, other) = (Server::start().await?, Server::start().await?);
    let proxy = Proxy::start(&[&granted], Upstream::default()).await?;
    for host in ["a.test", "127.0.0.1", "[::ffff:127.0.0.1]"] {
        let mut client = proxy.request(&format!("CONNECT {}", other.named(host))).await?;
        assert_reply(&client.message().await?, 403, &format!("add \"{}\"", other.address));
        let mut client = proxy.request(&format!("CONNECT {}", granted.named(host))).await?;
        assert_reply(&client.message().await?, 200, "");
    }
    Ok(())
}

#[tokio::test]
async fn a_question_to_the_user_holds_up_only_its_own_request() -> io::Result<()> {
    let server = Server::start().await?;
    let proxy = Proxy::start(&[&server], Upstream::default()).await?;
    let mut waiting = proxy.request(&format!("CONNECT {}", server.named("waiting.test"))).await?;
    proxy.policy.asked.notified().await;

    let mut other = proxy.request(&format!("CONNECT {}", server.named("a.test"))).await?;
    assert_reply(&other.message().await?, 200, "");
    proxy.policy.answered.notify_one();
    assert_reply(&waiting.message().await?, 200, "");
    Ok(())
}

#[tokio::test]
async fn a_name_without_an_address_is_reported() -> io::Result<()> {
    let proxy = Proxy::start(&[], Upstream::default()).await?;
    let mut client = proxy.request("CONNECT unknown.test:443").await?;
    assert_reply(&client.message().await?, 502, "cannot resolve unknown.test: no such name");
    Ok(())
}
