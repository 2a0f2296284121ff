//! The settings as a whole. Each part is defined, and checked, by the crate that uses it.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stell_gateway::ProviderSettings;
use stell_permissions::Mode;
use stell_proto::v1::Overrides;
use stell_proxy::HostPattern;
use stell_sandbox::Level;
use stell_settings::{Error, Layer};

use super::{Variables, Wire};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    version: Option<u32>,
    pub(crate) model: Option<ModelName>,
    pub(crate) fallback_models: Vec<ModelName>,
    pub(crate) mode: Mode,
    pub(crate) providers: BTreeMap<String, ProviderSettings>,
    pub(crate) sandbox: stell_sandbox::Settings,
    pub(crate) permissions: stell_permissions::Settings,
    pub(crate) agents: Agents,
    pub(crate) worktrees: Worktrees,
    pub(crate) mcp_servers: Vec<stell_mcp::ServerSettings>,
    pub(crate) memory: stell_memory::Settings,
    pub(crate) tools: Tools,
    pub(crate) web: stell_web::Settings,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tools {
    pub(crate) disabled: Vec<ToolName>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ToolName(pub(crate) String);

impl TryFrom<String> for ToolName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known: Vec<_> = crate::tools::names().collect();
        match known.contains(&name.as_str()) || crate::mcp::is_tool(&name) {
            true => Ok(Self(name)),
            false => Err(format!("there is no tool {name:?}; the tools are {}", known.join(", "))),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Agents {
    /// These three bound the subagents of one turn, at all depths together.
    pub(crate) max_parallel: NonZeroU16,
    pub(crate) max_depth: u8,
    pub(crate) max_count: u16,
    /// The check for a task that changes files and has none of its own.
    pub(crate) verify: Option<String>,
    pub(crate) verify_timeout_s: NonZeroU32,
    /// How many checks of other tasks a merge runs again.
    pub(crate) max_rechecks: u16,
    pub(crate) repairs: u32,
    /// An agent reviews the work of a task that has no check.
    pub(crate) review: bool,
    pub(crate) speculate: bool,
    pub(crate) coordinator: bool,
    /// Short names for the models of tasks.
    pub(crate) models: BTreeMap<String, ModelName>,
}

impl Default for Agents {
    fn default() -> Self {
        Self {
            max_parallel: const { NonZeroU16::new(8).unwrap() },
            max_depth: 3,
            max_count: 256,
            verify: None,
            verify_timeout_s: const { NonZeroU32::new(1800).unwrap() },
            max_rechecks: 16,
            repairs: 1,
            review: false,
            speculate: false,
            coordinator: false,
            models: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Worktrees {
    /// Runs in each new worktree, before its agent does.
    pub(crate) setup: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ModelName(String);

impl ModelName {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.split_once('/') {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => Ok(Self(name)),
            _ => Err(format!("the model {name:?} is not PROVIDER/MODEL, like \"local/qwen3\"")),
        }
    }
}

/// `[sandbox]` as the proxy reads it, since the sandbox knows nothing of hosts.
#[derive(Deserialize)]
struct ForProxy {
    #[serde(rename = "sandbox")]
    _sandbox: Hosts,
}

#[derive(Deserialize)]
struct Hosts {
    #[serde(rename = "allow_hosts")]
    _allowed: Vec<HostPattern>,
}

impl Settings {
    pub(super) fn built_in() -> Layer {
        let table = toml::Table::try_from(Self::default()).expect("the defaults are plain TOML");
        Layer::from_table(table, "built-in")
    }

    pub(super) fn read(path: &Path) -> Result<Layer, Error> {
        let layer = Layer::read::<Self>(path)?;
        if layer.entries.iter().any(|entry| entry.path == ["sandbox", "allow_hosts"]) {
            Layer::read::<ForProxy>(path)?;
        }
        Ok(layer)
    }

    pub(crate) fn allowed_hosts(&self) -> Vec<HostPattern> {
        self.sandbox.allow_hosts.iter().filter_map(|host| host.parse().ok()).collect()
    }
}

/// The client's variables, and then its flags.
pub(super) fn from_client(variables: &Variables, flags: &Overrides) -> Result<Vec<Layer>, Error> {
    let variable = |key, name| (key, name, variables.get(name).cloned());
    let given = [
        variable("model", "STELL_MODEL"),
        variable("mode", "STELL_MODE"),
        variable("sandbox.level", "STELL_SANDBOX"),
        ("model", "--model", Some(flags.model.clone())),
        ("mode", "--mode", Mode::from_wire(flags.mode()).map(|mode| mode.to_string())),
        ("sandbox.level", "--sandbox", Level::from_wire(flags.sandbox()).map(|l| l.to_string())),
    ];
    let layer = |(key, origin, value): (&str, &str, Option<String>)| {
        Some(Layer::single::<Settings>(key, &value.filter(|value| !value.is_empty())?, origin))
    };
    given.into_iter().filter_map(layer).collect()
}
