//! Where the editor stands: its folder, its MCP servers, and its own names for files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{HttpHeader, McpServer};
use serde_json::{Value, json};
use stell_proto::Problem;
use stell_proto::v1::Caller;

#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// Its `directory` is the real path of `cwd`.
    pub(crate) caller: Caller,
    cwd: PathBuf,
}

impl Place {
    pub(crate) fn new(cwd: &Path, servers: Vec<McpServer>) -> Result<Self, Problem> {
        if !cwd.is_absolute() {
            return Err(Problem::invalid(format!("the cwd {cwd:?} is not an absolute path")));
        }
        let mcp_servers = servers.into_iter().map(entry).collect::<Result<_, _>>()?;
        let caller = Caller { mcp_servers, ..stell_connection::caller(cwd)? };
        Ok(Self { caller, cwd: cwd.to_owned() })
    }

    /// A path that starts at `folder`, as the editor knows it: it may have opened its project
    /// through a symlink.
    pub(crate) fn locate(&self, folder: &str, path: &str) -> PathBuf {
        let real: PathBuf = match path.strip_prefix("~/").zip(self.caller.environment.get("HOME")) {
            Some((rest, home)) => Path::new(home).join(rest),
            None => Path::new(folder).join(path).components().collect(),
        };
        match real.strip_prefix(&self.caller.directory) {
            Ok(inner) => self.cwd.iter().chain(inner).collect(),
            Err(_) => real,
        }
    }
}

/// The server's name, and its entry as `.mcp.json` would have it.
fn entry(server: McpServer) -> Result<(String, String), Problem> {
    let remote = |kind: &str, url: String, headers: Vec<HttpHeader>| {
        let headers = BTreeMap::from_iter(headers.into_iter().map(|it| (it.name, it.value)));
        json!({ "type": kind, "url": url, "headers": headers })
    };
    let (name, entry): (_, Value) = match server {
        McpServer::Stdio(server) => {
            let env = BTreeMap::from_iter(server.env.into_iter().map(|it| (it.name, it.value)));
            let (command, args) = (server.command, server.args);
            (server.name, json!({ "type": "stdio", "command": command, "args": args, "env": env }))
        }
        McpServer::Http(server) => (server.name, remote("http", server.url, server.headers)),
        McpServer::Sse(server) => (server.name, remote("sse", server.url, server.headers)),
        _ => return Err(Problem::invalid("an MCP server must use stdio, http or sse")),
    };
    Ok((name, entry.to_string()))
}

#[cfg(test)]
mod tests {
    use agent_client_protocol::v1::schema::McpServerSse;

    use super::*;

    #[test]
    fn a_remote_server_keeps_its_transport_and_headers() {
        let server = McpServerSse::new("docs", "https://example.invalid/sse")
            .headers(vec![HttpHeader::new("Authorization", "Bearer t")]);
        let json = r#"{"type":"sse","url":"https://example.invalid/sse","headers":{"Authorization":"Bearer t"}}"#;
        assert_eq!(entry(McpServer::Sse(server)), Ok(("docs".into(), json.into())));
    }
}
