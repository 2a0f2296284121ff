//! One `[[mcp_servers]]` table. It is checked as it is read, so that an error has its position.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(300);
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);
const LONGEST_NAME: usize = 100;
const DIGEST_DIGITS: usize = 64;

/// One server. Text keeps its `${VARIABLE}`s until the server starts, so that no secret is in what
/// is shown, stored or trusted. The comments on the fields go into docs/reference/settings.md.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct ServerSettings {
    /// Required. The server's tools are `mcp__NAME__TOOL`. Spaces and punctuation other than `-`
    /// become `_`.
    pub name: String,
    /// Keeps it from starting. Default: `false`.
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// `http` is Streamable HTTP, and `sse` is HTTP with server-sent events. Default: `stdio` for a
    /// command; for a URL, `http` and then `sse`.
    #[serde(skip_serializing_if = "is_default")]
    pub transport: Option<Transport>,
    /// The digest of the [package](../mcp-sharing.md#accepted-servers) with its code, as written by
    /// `stell mcp accept`. Such a server gets none of the `allow_*` of `[sandbox]`.
    #[serde(skip_serializing_if = "is_default")]
    pub package: Option<String>,

    /// The program of a server on stdio.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Option<String>,
    /// The command's arguments.
    #[serde(skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// Where the command starts. Default: the top of the project.
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    /// Variables that are set for the command.
    #[serde(skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,

    /// The address of a server over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub url: Option<String>,
    /// Headers for each request to it.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// For [logging in](../mcp.md#logging-in) to the server above, where stell cannot simply
    /// register itself.
    #[serde(skip_serializing_if = "is_default")]
    pub oauth: OAuthSettings,

    /// Tools that run [without asking](../mcp.md#permission), in plan mode too, by the server's
    /// names for them.
    #[serde(skip_serializing_if = "is_default")]
    pub readonly_tools: Vec<String>,
    /// The only tools that are offered. Default: all.
    #[serde(skip_serializing_if = "is_default")]
    pub enabled_tools: Option<Vec<String>>,
    /// Tools that are not offered.
    #[serde(skip_serializing_if = "is_default")]
    pub disabled_tools: Vec<String>,
    /// The longest wait for the server to [start](../mcp.md#starting-and-ending). Default: `60`.
    #[serde(skip_serializing_if = "is_default")]
    pub start_timeout_s: Option<NonZeroU32>,
    /// How long a call may take. Default: `300`.
    #[serde(skip_serializing_if = "is_default")]
    pub call_timeout_s: Option<NonZeroU32>,
    /// The server is ended when no turn has run for this long. Default: `600`.
    #[serde(skip_serializing_if = "is_default")]
    pub idle_timeout_s: Option<NonZeroU32>,

    /// The command's own [sandbox](../mcp.md#the-sandbox) level. Default: as `sandbox.level`.
    #[serde(skip_serializing_if = "is_default")]
    pub sandbox: Option<Confinement>,
    /// Files or folders that it can read, on top of `sandbox.allow_read`.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_read: Vec<PathBuf>,
    /// Files or folders that it can write, on top of `sandbox.allow_write`.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_write: Vec<PathBuf>,
    /// Hosts that it can reach, on top of `sandbox.allow_hosts`.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_hosts: Vec<String>,
    /// TCP ports that it can use, on top of `sandbox.allow_ports`.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_ports: Vec<u16>,
    /// Variables that it gets although their names look secret, on top of `sandbox.allow_env`.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_env: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    /// Streamable HTTP.
    Http,
    /// HTTP with server-sent events, as in the protocol of 2024-11-05.
    Sse,
}

/// The sandbox's levels, which this crate only carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Confinement {
    ReadOnly,
    Workspace,
    FullAccess,
    Unrestricted,
}

/// For an authorization server where stell cannot simply register itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthSettings {
    /// The id of a client that you have registered.
    #[serde(skip_serializing_if = "is_default")]
    pub client_id: Option<String>,
    /// That client's secret, if it has one.
    #[serde(skip_serializing_if = "is_default")]
    pub client_secret: Option<String>,
    /// The address of a client metadata document, which stands in for a registration where the
    /// authorization server takes one.
    #[serde(skip_serializing_if = "is_default")]
    pub client_metadata_url: Option<String>,
    /// The scopes to ask for. Default: those that the server names, and those granted before.
    #[serde(skip_serializing_if = "is_default")]
    pub scopes: Vec<String>,
    /// The port of the redirect to this machine. Default: any free one.
    #[serde(skip_serializing_if = "is_default")]
    pub callback_port: Option<u16>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl ServerSettings {
    pub fn start_timeout(&self) -> Duration {
        self.start_timeout_s.map_or(START_TIMEOUT, seconds)
    }

    pub fn call_timeout(&self) -> Duration {
        self.call_timeout_s.map_or(CALL_TIMEOUT, seconds)
    }

    pub fn idle_timeout(&self) -> Duration {
        self.idle_timeout_s.map_or(IDLE_TIMEOUT, seconds)
    }

    /// Whether the tool that the server calls `tool` is offered to models.
    pub fn offers(&self, tool: &str) -> bool {
        let has = |tools: &[String]| tools.iter().any(|it| it == tool);
        self.enabled_tools.as_deref().is_none_or(has) && !has(&self.disabled_tools)
    }

    /// Whether its command serves HTTP, as only a package's can.
    pub fn serves_http(&self) -> bool {
        self.package.is_some() && self.command.is_some() && self.transport == Some(Transport::Http)
    }

    /// Says what is wrong with settings that were not read from a file.
    pub fn check(&self) -> Result<(), String> {
        let name = &self.name;
        if name.trim().is_empty() {
            return Err("an MCP server needs a name, like name = \"files\"".into());
        }
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(format!("{name:?} is not a name of one line and {LONGEST_NAME} bytes"));
        }
        self.check_values().map_err(|fault| format!("the MCP server {name:?} {fault}"))
    }

    fn check_values(&self) -> Result<(), String> {
        let is_digest =
            |it: &str| it.len() == DIGEST_DIGITS && it.bytes().all(|b| b.is_ascii_hexdigit());
        if self.package.as_deref().is_some_and(|package| !is_digest(package)) {
            return Err("has a package that is no digest; `stell mcp accept` writes one".into());
        }
        match (&self.command, &self.url, self.transport) {
            (Some(_), Some(_), _) => return Err("has both a command and a url; keep one".into()),
            (Some(command), None, None | Some(Transport::Stdio)) if !command.is_empty() => {}
            (Some(_), None, _) if self.serves_http() => {}
            (None, Some(url), None | Some(Transport::Http | Transport::Sse)) => {
                if !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) {
                    return Err(format!("has the url {url:?}, which is not http:// or https://"));
                }
            }
            (_, _, Some(Transport::Stdio)) => return Err("needs a command".into()),
            (_, _, Some(_)) => return Err("needs a url".into()),
            (_, _, None) => return Err("needs a command or a url".into()),
        }
        let is_no_name = |name: &&String| name.is_empty() || name.contains(['=', '\0']);
        if let Some(name) = self.env.keys().chain(&self.allow_env).find(is_no_name) {
            return Err(format!(
                "has {name:?} for a variable's name; write one like \"API_TOKEN\""
            ));
        }
        let mut paths =
            self.allow_read.iter().chain(&self.allow_write).map(|it| it.to_string_lossy());
        if let Some(path) = paths.find(|path| path.is_empty() || path.contains(['*', '\0'])) {
            return Err(format!("has {path:?} for a path; name one file or folder"));
        }
        match self.allow_ports.contains(&0) {
            true => Err("has 0 for a port; write a number from 1 to 65535".into()),
            false => Ok(()),
        }
    }
}

fn seconds(count: NonZeroU32) -> Duration {
    Duration::from_secs(count.get().into())
}

impl Serialize for ServerSettings {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, output)
    }
}

impl<'de> Deserialize<'de> for ServerSettings {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let settings = Self::deserialize(input)?;
        settings.check().map_err(D::Error::custom)?;
        Ok(settings)
    }
}
