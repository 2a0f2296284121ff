//! The settings as a whole. Each part is defined, and checked, by the crate that uses it.
//!
//! The comment on each field, here and in those parts, is written for users: `reference.rs` makes
//! docs/reference/settings.md of them.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use stell_gateway::ProviderSettings;
use stell_memory::ModelName;
use stell_permissions::Mode;
use stell_proto::v1::Overrides;
use stell_proxy::HostPattern;
use stell_sandbox::Level;
use stell_settings::{Error, Layer};

use super::{Variables, Wire};
use crate::tasks::check::own;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// The file's format. Default: `1`.
    version: Option<u32>,
    /// The agents' [model](../models.md), as `PROVIDER/MODEL`.
    pub(crate) model: Option<ModelName>,
    /// Models that [take over](../models.md#retries), in this order, when it fails.
    pub(crate) fallback_models: Vec<ModelName>,
    /// What is [asked](../permissions.md#modes).
    pub(crate) mode: Mode,
    /// A server of [models](../models.md). A table with the name of a well-known provider changes
    /// only the keys that it gives.
    pub(crate) providers: BTreeMap<String, ProviderSettings>,
    /// What the [sandbox](../sandbox.md) lets agents and their commands do.
    pub(crate) sandbox: stell_sandbox::Settings,
    /// [Rules](../permissions.md#rules) for tool calls, such as `run_shell(git push *)`.
    pub(crate) permissions: stell_permissions::Settings,
    /// The checks and [limits](../subagents.md#limits) of [subagents](../subagents.md).
    pub(crate) agents: Agents,
    /// A place for subagents in [Kubernetes](../kubernetes.md). The name `local` is taken.
    pub(crate) runners: BTreeMap<String, stell_kubernetes::Settings>,
    /// How a [worktree](../worktrees.md#preparing-a-worktree) is prepared.
    pub(crate) worktrees: Worktrees,
    /// One [MCP server](../mcp.md). It needs a `name`, and either a `command` or a `url`.
    pub(crate) mcp_servers: Vec<stell_mcp::ServerSettings>,
    /// What is [remembered](../memory.md) from one session to the next.
    pub(crate) memory: stell_memory::Settings,
    /// The project's [wiki](../wiki.md).
    pub(crate) wiki: stell_wiki::Settings,
    /// How you [hear](../unattended.md#notifications) of what schedules and goals do.
    pub(crate) notify: crate::unattended::notify::Settings,
    /// Which [tools](../tools.md) agents have.
    pub(crate) tools: Tools,
    /// Serving [other machines](../remote.md). A project's file has no say in it.
    pub(crate) serve: super::Serve,
    /// The tools for [the web](../web.md).
    pub(crate) web: stell_web::Settings,
    /// Agents' [browser](../browser.md).
    pub(crate) browser: crate::browser::Settings,
    /// Sending [traces and metrics](../telemetry.md) to an OpenTelemetry collector.
    pub(crate) telemetry: stell_telemetry::Settings,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tools {
    /// Tools that agents neither see nor can call. `browser_*` names all that begin so.
    pub(crate) disabled: Vec<ToolName>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct ToolName(pub(crate) String);

impl TryFrom<String> for ToolName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known: Vec<_> = crate::tools::names().collect();
        match known.iter().any(|tool| crate::tools::covers(&name, tool))
            || crate::mcp::is_tool(&name)
        {
            true => Ok(Self(name)),
            false => Err(format!("there is no tool {name:?}; the tools are {}", known.join(", "))),
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Agents {
    /// Subagents at work at once. The rest queue. One that waits for others gives up its place.
    pub(crate) max_parallel: NonZeroU16,
    /// Levels below the top agent. With 0 there is no `task`.
    pub(crate) max_depth: u8,
    /// Subagents in one turn. A reviewer counts, and so does each turn of a teammate.
    pub(crate) max_count: u16,
    /// The [check](../subagents.md#evidence) for a task that changes files and has none of its own.
    #[serde(deserialize_with = "shell_check")]
    pub(crate) verify: Option<String>,
    /// How long a check, or `worktrees.setup`, may run.
    pub(crate) verify_timeout_s: NonZeroU32,
    /// How many different checks of other tasks a merge runs again, the newest first.
    pub(crate) max_rechecks: u16,
    /// Repairs for each task whose verdict is FAIL or BLOCKED.
    pub(crate) repairs: u32,
    /// Whether an agent reviews the work of a task that has no check.
    pub(crate) review: bool,
    /// Whether a task [starts early](../subagents.md#speculation), while the checks of its
    /// dependencies run.
    pub(crate) speculate: bool,
    /// Whether the top agent only reads and delegates, as with `--coordinator`.
    pub(crate) coordinator: bool,
    /// The [runner](../kubernetes.md#choosing-a-runner) of a subagent whose task and role name none.
    /// Default: `"local"`.
    pub(crate) runner: Option<String>,
    /// Short names for a task's `model`, each as `NAME = "PROVIDER/MODEL"`.
    pub(crate) models: BTreeMap<String, ModelName>,
}

fn shell_check<'de, D: Deserializer<'de>>(setting: D) -> Result<Option<String>, D::Error> {
    let check = Option::<String>::deserialize(setting)?.map(|text| own::command(&text));
    check.transpose().map_err(|problem| de::Error::custom(problem.message))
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
            runner: None,
            models: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Worktrees {
    /// A command that runs in each new worktree, in the sandbox, before its agent starts.
    pub(crate) setup: Option<String>,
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
