//! Servers as other agents declare them: an entry of `mcpServers` in `.mcp.json` and
//! `~/.claude.json`, or of `mcp_servers` in Codex's `config.toml`. Unknown keys are ignored.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{OAuthSettings, ServerSettings, Transport};

impl ServerSettings {
    /// Reads an entry in Claude Code's form. It may also hold stell's own grants and limits.
    pub fn from_claude(name: &str, entry: &Value) -> Result<Self, String> {
        read(name, entry, |entry, settings| {
            settings.transport = match entry.get::<Option<String>>("type")?.as_deref() {
                None => None,
                Some("stdio") => Some(Transport::Stdio),
                Some("http" | "streamable-http" | "streamableHttp") => Some(Transport::Http),
                Some("sse") => Some(Transport::Sse),
                Some(other) => {
                    return Err(format!("has the type {other:?}, not stdio, http or sse"));
                }
            };
            settings.headers = entry.texts("headers")?;
            settings.disabled = entry.get("disabled")?;
            let oauth = entry.get("oauth")?;
            let oauth = Entry(&oauth);
            settings.oauth = OAuthSettings {
                client_id: oauth.get("clientId")?,
                client_secret: oauth.get("clientSecret")?,
                client_metadata_url: None,
                scopes: oauth.words("scopes")?,
                callback_port: oauth.get("callbackPort")?,
            };
            Ok(())
        })
    }

    /// Reads an entry in Codex's form, where `${` is plain text.
    pub fn from_codex(name: &str, entry: &Value) -> Result<Self, String> {
        read(name, entry, |entry, settings| {
            settings.headers = entry.texts("http_headers")?;
            settings.keep_literal();
            for (header, variable) in entry.texts("env_http_headers")? {
                settings.headers.insert(header, format!("${{{variable}:-}}"));
            }
            if let Some(variable) = entry.get::<Option<String>>("bearer_token_env_var")? {
                settings.headers.insert("Authorization".into(), format!("Bearer ${{{variable}}}"));
            }
            // Each is a name, or a table that has one.
            let passed: Vec<Value> = entry.get("env_vars")?;
            let names = passed.iter().filter_map(|it| it.get("name").unwrap_or(it).as_str());
            settings.allow_env.extend(names.map(str::to_owned));
            settings.disabled = entry.get::<Option<bool>>("enabled")? == Some(false);
            settings.oauth.scopes = entry.words("scopes")?;
            settings.start_timeout_s = (settings.start_timeout_s)
                .or(entry.seconds("startup_timeout_sec", 1.0)?)
                .or(entry.seconds("startup_timeout_ms", 0.001)?);
            settings.call_timeout_s =
                settings.call_timeout_s.or(entry.seconds("tool_timeout_sec", 1.0)?);
            Ok(())
        })
    }
}

/// Reads the keys that all forms share, and leaves the rest to `finish`.
fn read(
    name: &str,
    entry: &Value,
    finish: impl FnOnce(&Entry, &mut ServerSettings) -> Result<(), String>,
) -> Result<ServerSettings, String> {
    let attempt = || {
        let entry = Entry(entry.as_object().ok_or("is not a table with a command or a url")?);
        let args: Vec<Value> = entry.get("args")?;
        let mut settings = ServerSettings {
            name: name.to_owned(),
            command: entry.get("command")?,
            args: args.iter().map(|it| text("args", it)).collect::<Result<_, _>>()?,
            cwd: entry.get("cwd")?,
            env: entry.texts("env")?,
            url: entry.get("url")?,
            readonly_tools: entry.get("readonly_tools")?,
            enabled_tools: entry.get("enabled_tools")?,
            disabled_tools: entry.get("disabled_tools")?,
            start_timeout_s: entry.get("start_timeout_s")?,
            call_timeout_s: entry.get("call_timeout_s")?,
            idle_timeout_s: entry.get("idle_timeout_s")?,
            sandbox: entry.get("sandbox")?,
            allow_read: entry.get("allow_read")?,
            allow_write: entry.get("allow_write")?,
            allow_hosts: entry.get("allow_hosts")?,
            allow_ports: entry.get("allow_ports")?,
            allow_env: entry.get("allow_env")?,
            ..ServerSettings::default()
        };
        finish(&entry, &mut settings)?;
        Ok(settings)
    };
    let settings = attempt().map_err(|fault: String| format!("the MCP server {name:?} {fault}"))?;
    settings.check()?;
    Ok(settings)
}

struct Entry<'a>(&'a Map<String, Value>);

impl Entry<'_> {
    fn get<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T, String> {
        match self.0.get(key) {
            None | Some(Value::Null) => Ok(T::default()),
            Some(value) => T::deserialize(value).map_err(|why| format!("has a wrong {key}: {why}")),
        }
    }

    fn texts(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        let table: Map<String, Value> = self.get(key)?;
        table.into_iter().map(|(name, value)| Ok((name, text(key, &value)?))).collect()
    }

    /// A list, or one string with spaces.
    fn words(&self, key: &str) -> Result<Vec<String>, String> {
        match self.0.get(key) {
            Some(Value::String(words)) => Ok(words.split_whitespace().map(Into::into).collect()),
            _ => self.get(key),
        }
    }

    fn seconds(&self, key: &str, unit: f64) -> Result<Option<NonZeroU32>, String> {
        let count: Option<f64> = self.get(key)?;
        Ok(count.and_then(|count| NonZeroU32::new((count * unit).ceil() as u32)))
    }
}

/// People write ports and flags without quotes.
fn text(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("has {value} in its {key}, where text belongs")),
    }
}
