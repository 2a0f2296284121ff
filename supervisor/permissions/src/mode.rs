//! How much an agent may do unasked.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The permission mode, ordered from the strictest, so that `min` binds a child to its parent.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Nothing is changed until the user accepts a plan.
    Plan,
    /// Asks before each edit, and each command that is not known to be read-only.
    Ask,
    /// Asks before such commands, but not before edits.
    AcceptEdits,
    /// Asks before whatever leaves the sandbox.
    #[default]
    Auto,
    /// Never asks: allows within the sandbox and refuses beyond it.
    Bypass,
}

/// Text that names no [`Mode`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a mode: use plan, ask, accept-edits, auto or bypass")]
pub struct UnknownMode(String);

impl Mode {
    /// Every mode, from the strictest.
    pub const ALL: [Self; 5] = [Self::Plan, Self::Ask, Self::AcceptEdits, Self::Auto, Self::Bypass];

    /// The name in settings and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Ask => "ask",
            Self::AcceptEdits => "accept-edits",
            Self::Auto => "auto",
            Self::Bypass => "bypass",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Mode {
    type Err = UnknownMode;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|mode| mode.name() == text).ok_or(UnknownMode(text.into()))
    }
}
