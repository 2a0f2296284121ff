//! Taking a port on loopback, and recording which.

use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;
use std::process;

use serde_json::json;
use stell_proto::{Home, Problem};
use tokio::net::TcpListener;

const DEFAULT_PORT: u16 = 7835;
const RECORD: &str = "web.json";

pub(crate) async fn listen(home: &Home, asked: Option<u16>) -> Result<(TcpListener, u16), Problem> {
    let wanted = asked.unwrap_or(DEFAULT_PORT);
    let bound = match bind(wanted).await {
        Err(error) if asked.is_none() && error.kind() == ErrorKind::AddrInUse => bind(0).await,
        bound => bound,
    };
    let (listener, port) = bound.map_err(|error| {
        Problem::failed(format!("cannot listen on 127.0.0.1:{wanted}: {error}"))
            .hint("give another --port, or none to have a free one picked")
    })?;
    home.create()?;
    record(home, port).map_err(|error| {
        Problem::failed(format!("cannot write {}: {error}", home.path().join(RECORD).display()))
    })?;
    Ok((listener, port))
}

async fn bind(port: u16) -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

fn record(home: &Home, port: u16) -> io::Result<()> {
    let record = json!({"v": 1, "pid": process::id(), "port": port});
    stell_proto::replace_file(&home.path().join(RECORD), format!("{record}\n").as_bytes())
}
