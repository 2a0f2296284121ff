//! A `[runners.NAME]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The comments on its fields go into docs/reference/settings.md.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The pods' [image](../kubernetes.md#the-image), with this version of stell in it. Required.
    pub image: String,
    /// Where pods reach the supervisor, as `HOST` or `HOST:PORT`. Default: as clients do.
    pub address: Option<String>,
    /// The file that says how to reach the cluster. Default: `KUBECONFIG`, `~/.kube/config`, or the
    /// supervisor's own service account.
    pub kubeconfig: Option<PathBuf>,
    /// A context of that file. Default: its current one.
    pub context: Option<String>,
    /// Where the Jobs are made. Default: the context's.
    pub namespace: Option<String>,
    /// The labels that a pod's node must have.
    pub node_selector: BTreeMap<String, String>,
    /// A persistent volume claim in which pods keep the [files](../kubernetes.md#files) that they
    /// are sent, for those after them.
    pub cache_claim: Option<String>,
    /// How long a pod may take to start, with any wait for a node or for quota.
    pub start_timeout_s: NonZeroU32,
    /// What each pod asks for, as in a container's `resources`.
    pub resources: Resources,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    /// What is set aside for it, such as `{ cpu = "500m", memory = "1Gi" }`.
    pub requests: BTreeMap<String, String>,
    /// The most that it may use.
    pub limits: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            image: String::new(),
            address: None,
            kubeconfig: None,
            context: None,
            namespace: None,
            node_selector: BTreeMap::new(),
            cache_claim: None,
            start_timeout_s: const { NonZeroU32::new(600).unwrap() },
            resources: Resources::default(),
        }
    }
}
