//! What a package says of itself. It has no key that a review does not show, and takes no other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use stell_proto::Problem;

pub const MANIFEST: &str = "stell-mcp.json";
/// The variable for the folder with the package's files.
pub const PACKAGE_DIR: &str = "STELL_PACKAGE_DIR";
/// The variable for the top of the project.
pub const PROJECT_DIR: &str = "STELL_PROJECT_DIR";

const VERSION: u64 = 1;
const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_000;
/// Of the variables and grants as JSON. More could push a grant off the screen that asks about it.
const MAX_GRANT_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub version: u64,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// By default `stdio` for a command, and whichever works for a URL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transport: Option<Transport>,

    #[serde(default, skip_serializing_if = "is_default")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Vec<String>,
    /// By default the package's folder.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, String>,

    #[serde(default, skip_serializing_if = "is_default")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub oauth: OAuth,

    /// The user's variables that it gets, each with what it is for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: Grants,
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: Vec<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    #[serde(skip_serializing_if = "is_default")]
    pub client_id: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub client_secret: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub client_metadata_url: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub scopes: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub callback_port: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub sandbox: Sandbox,
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub read: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub write: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub ports: Vec<u16>,
}

/// The levels that confine. No package can ask for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sandbox {
    #[default]
    ReadOnly,
    Workspace,
    FullAccess,
}

/// A call of a tool, and what it should give.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub tool: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Each is part of the answer's text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub contains: Vec<String>,
    /// The tool should say that it has failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Manifest {
    /// One of this version, which has yet to be given a command or a URL.
    pub fn named(name: String) -> Self {
        Self {
            version: VERSION,
            name,
            description: String::new(),
            transport: None,
            command: None,
            args: Vec::new(),
            cwd: None,
            env: BTreeMap::new(),
            url: None,
            headers: BTreeMap::new(),
            oauth: OAuth::default(),
            variables: BTreeMap::new(),
            grants: Grants::default(),
            examples: Vec::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let wrong = |error: serde_json::Error| Problem::invalid(format!("{MANIFEST}: {error}"));
        // The version is read first, since a newer manifest may have any shape.
        match serde_json::from_slice::<Value>(json).map_err(wrong)?["version"].as_u64() {
            Some(VERSION) => {}
            Some(newer @ 2..) => {
                let message = format!("{MANIFEST} has format version {newer}, from a newer stell");
                return Err(Problem::invalid(message).hint("upgrade stell"));
            }
            _ => return Err(Problem::invalid(format!("{MANIFEST} needs \"version\": {VERSION}"))),
        }
        let manifest: Self = serde_json::from_slice(json).map_err(wrong)?;
        check_name(&manifest.name)?;
        let checked = manifest.check_start().and_then(|()| manifest.check_grants());
        checked.map_err(|fault| Problem::invalid(format!("{MANIFEST} {fault}")))?;
        Ok(manifest)
    }

    pub(crate) fn to_json(&self) -> Result<Vec<u8>, Problem> {
        let json = serde_json::to_string_pretty(self).map_err(Problem::failed)?;
        Ok((json + "\n").into_bytes())
    }

    /// All the text in which variables are expanded.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let Self { command, args, cwd, env, url, headers, oauth, .. } = self;
        let single = [command, cwd, url, &oauth.client_id, &oauth.client_secret];
        single.into_iter().flatten().chain(args).chain(env.values()).chain(headers.values())
    }

    fn check_start(&self) -> Result<(), String> {
        let is_for_command = !self.args.is_empty() || !self.env.is_empty() || self.cwd.is_some();
        let for_url = Grants { hosts: self.grants.hosts.clone(), ..Grants::default() };
        let is_for_url = !self.headers.is_empty() || !is_default(&self.oauth);
        let fault = match (&self.command, &self.url, self.transport) {
            _ if self.description.len() > LONGEST_DESCRIPTION => {
                return Err(format!("has a description of over {LONGEST_DESCRIPTION} bytes"));
            }
            _ if self.texts().any(|text| text.contains('\0')) => "has a NUL in a value",
            (Some(_), Some(_), _) => "has both a command and a url; keep one",
            (None, None, _) => "needs a command or a url",
            (Some(command), _, _) if command.is_empty() => "has an empty command",
            (Some(_), _, _) if is_for_url => "has headers or oauth, which go only with a url",
            (Some(_), _, Some(Transport::Sse)) => "has a command, whose transport is stdio or http",
            (Some(_), _, Some(Transport::Http)) if self.grants.sandbox == Sandbox::FullAccess => {
                "asks for full-access, where an HTTP server would be open to all; use stdio"
            }
            (_, Some(_), _) if is_for_command => "has args, cwd or env, which need a command",
            (_, Some(_), _) if self.grants != for_url => "has a url, whose only grants are hosts",
            (_, Some(_), Some(Transport::Stdio)) => "has a url, whose transport is http or sse",
            _ => return Ok(()),
        };
        Err(fault.to_owned())
    }

    fn check_grants(&self) -> Result<(), String> {
        let asked = serde_json::json!([self.variables, self.grants]).to_string();
        if asked.len() > MAX_GRANT_BYTES {
            return Err(format!("has over {} KiB of variables and grants", MAX_GRANT_BYTES >> 10));
        }
        let is_no_name = |name: &&String| name.is_empty() || name.contains(['=', '\0']);
        let odd = self.variables.keys().find(|name| !is_variable(name));
        if let Some(name) = odd.or_else(|| self.env.keys().find(is_no_name)) {
            return Err(format!("has {name:?} for a variable's name; write one like \"API_KEY\""));
        }
        let is_listed = |name: &&str| {
            [PACKAGE_DIR, PROJECT_DIR].contains(name) || self.variables.contains_key(*name)
        };
        let mut used = self.texts().flat_map(|text| variables_in(text));
        if let Some(name) = used.find(|name| !is_listed(name)) {
            return Err(format!("uses ${{{name}}}, which is not in its \"variables\""));
        }
        let Grants { read, write, ports, .. } = &self.grants;
        let is_obscure = |path: &&String| {
            path.is_empty()
                || path.contains(|c: char| c == '*' || c.is_control())
                || path.split('/').any(|part| part == "..")
        };
        if let Some(path) = read.iter().chain(write).find(is_obscure) {
            return Err(format!("grants {path:?}; name one file or folder, without `..`"));
        }
        match ports.contains(&0) {
            true => Err("grants the port 0; write a number from 1 to 65535".to_owned()),
            false => Ok(()),
        }
    }
}

pub fn check_name(name: &str) -> Result<(), Problem> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if is_plain && name.len() <= LONGEST_NAME && name.starts_with(char::is_alphanumeric) {
        return Ok(());
    }
    let shown = &name[..name.floor_char_boundary(LONGEST_NAME * 2)];
    Err(Problem::invalid(format!("{shown:?} is not a name for a server")).hint(format!(
        "use up to {LONGEST_NAME} ASCII letters, digits, `-` and `_`, starting with a letter or a digit"
    )))
}

/// The names in `${NAME}` and `${NAME:-DEFAULT}`. `$${` is plain text.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices("${").filter(move |(at, _)| !text[..*at].ends_with('$'));
    starts.filter_map(move |(at, mark)| {
        let rest = &text[at + mark.len()..];
        let (name, after) = rest.split_at(rest.find(|c| !is_in_variable(c))?);
        (is_variable(name) && (after.starts_with('}') || after.starts_with(":-"))).then_some(name)
    })
}

fn is_variable(name: &str) -> bool {
    name.chars().all(is_in_variable) && name.starts_with(|c: char| !c.is_ascii_digit())
}

fn is_in_variable(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
