//! Where the editor stands: its folder, its MCP servers, and its own names for files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{HttpHeader, McpServer};
use serde_json::{Value, json};
use stell_connection::{Connection, Connector};
use stell_proto::Problem;
use stell_proto::v1::Caller;

#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    /// Its `directory` is the real path of `cwd`, or on another machine what `cwd` is a copy of.
    pub(crate) caller: Caller,
    cwd: PathBuf,
    /// The `HOST:PORT` of a supervisor on another machine.
    remote: Option<String>,
    /// How many MCP servers the editor has brought in vain.
    unused_servers: usize,
}

impl Place {
    /// `there` is the directory for a remote supervisor, which gets nothing of the editor's.
    pub(crate) async fn connect(
        connector: &Connector,
        there: &Path,
        cwd: &Path,
        servers: Vec<McpServer>,
    ) -> Result<(Self, Connection), Problem> {
        if !cwd.is_absolute() {
            return Err(Problem::invalid(format!("the cwd {cwd:?} is not an absolute path")));
        }
        let remote = connector.remote().map(ToString::to_string);
        let (caller, unused_servers) = if remote.is_some() {
            (connector.caller(there)?, servers.len())
        } else {
            let mcp_servers = servers.into_iter().map(entry).collect::<Result<_, _>>()?;
            (Caller { mcp_servers, ..connector.caller(cwd)? }, 0)
        };
        let connection = connector.connect().await?;
        let caller = connection.locate(caller);
        Ok((Self { caller, cwd: cwd.to_owned(), remote, unused_servers }, connection))
    }

    /// What the user must know of a session that does not work in the editor's folder.
    pub(crate) fn warning(&self, session: &str) -> Option<String> {
        let (remote, directory) = (self.remote.as_ref()?, &self.caller.directory);
        let servers = match self.unused_servers {
            0 => "",
            _ => " It does not have this editor's MCP servers.",
        };
        Some(format!(
            "the agent works in {directory} at {remote}, and `stell pull {session}` with the same \
             --remote brings its changes here.{servers}"
        ))
    }

    /// A file of the editor's as the agent knows it, unless the agent has no copy of it.
    pub(crate) fn for_agent(&self, path: &Path) -> Option<PathBuf> {
        match self.remote {
            Some(_) => {
                Some(Path::new(&self.caller.directory).join(path.strip_prefix(&self.cwd).ok()?))
            }
            None => Some(path.to_owned()),
        }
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
    fn the_editors_folder_stands_for_the_directory_of_a_remote_supervisor() {
        let caller = Caller { directory: "/srv/shop".into(), ..Default::default() };
        let place =
            Place { caller, cwd: "/me".into(), remote: Some("big:7".into()), ..Place::default() };

        assert_eq!(place.locate("/srv/shop/src", "a"), Path::new("/me/src/a"));
        assert_eq!(place.for_agent("/me/a".as_ref()), Some("/srv/shop/a".into()));
        assert_eq!(place.for_agent("/elsewhere/a".as_ref()), None);
    }

    #[test]
    fn a_remote_server_keeps_its_transport_and_headers() {
        let server = McpServerSse::new("docs", "https://example.invalid/sse")
            .headers(vec![HttpHeader::new("Authorization", "Bearer t")]);
        let json = r#"{"type":"sse","url":"https://example.invalid/sse","headers":{"Authorization":"Bearer t"}}"#;
        assert_eq!(entry(McpServer::Sse(server)), Ok(("docs".into(), json.into())));
    }
}
