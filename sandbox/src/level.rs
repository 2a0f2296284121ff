//! How much an agent may do (the level), and by which means the kernel holds it to that (the tier).

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the kernel allows. Each level includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Reading all but secrets, and a private temp folder.
    ReadOnly,
    /// Writing the workspace too.
    #[default]
    Workspace,
    /// The whole network too.
    FullAccess,
    /// No confinement.
    Unrestricted,
}

impl Level {
    /// Whether connections go out freely, with no proxy.
    pub fn has_network(self) -> bool {
        self >= Self::FullAccess
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::ReadOnly => "read-only",
            Self::Workspace => "workspace",
            Self::FullAccess => "full-access",
            Self::Unrestricted => "unrestricted",
        })
    }
}

/// The tier that the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TierChoice {
    /// The strongest that works on this machine.
    #[default]
    Auto,
    /// [`Tier::Full`] or an error.
    Full,
    /// [`Tier::Landlock`] or an error.
    Landlock,
}

/// The tier in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    /// Namespaces and mounts, with Landlock and seccomp inside them.
    Full,
    /// Landlock and seccomp alone.
    Landlock,
    /// A Seatbelt profile, on macOS.
    Seatbelt,
    /// No confinement: the level is [`Level::Unrestricted`].
    None,
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Full => "full",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::None => "none",
        })
    }
}
