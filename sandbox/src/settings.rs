//! The `[sandbox]` table. Each value is checked as it is read, so that an error has its position.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Level, Limits, Pattern, TierChoice};

/// The `[sandbox]` table. The comments on its fields go into docs/reference/settings.md.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What the kernel allows; see the [levels](../sandbox.md#levels).
    pub level: Level,
    /// The [means](../sandbox.md#tiers) that enforces it. `auto` is the strongest that works. A
    /// named tier that cannot be applied is an error.
    pub tier: TierChoice,
    /// Behave as on an older kernel; 4 or more.
    #[serde(deserialize_with = "abi", skip_serializing_if = "Option::is_none")]
    pub max_landlock_abi: Option<u8>,
    /// [Patterns](../sandbox.md#settings) that cannot be read, on top of the
    /// [built-in secrets](../sandbox.md#built-in-secrets).
    #[schemars(with = "Vec<String>")]
    pub hide: Vec<Pattern>,
    /// Patterns that change only with approval, on top of the
    /// [built-in ones](../sandbox.md#protected-paths).
    #[schemars(with = "Vec<String>")]
    pub protect: Vec<Pattern>,
    /// [Hosts](../permissions.md#hosts) that can be reached through the supervisor's HTTP proxy.
    pub allow_hosts: Vec<String>,
    /// Files or folders that can be read although they are hidden or under `/tmp`.
    #[serde(deserialize_with = "paths")]
    pub allow_read: Vec<PathBuf>,
    /// Files or folders that can be written.
    #[serde(deserialize_with = "paths")]
    pub allow_write: Vec<PathBuf>,
    /// TCP [ports](../sandbox.md#ports) that can be used.
    #[serde(deserialize_with = "ports")]
    pub allow_ports: Vec<u16>,
    /// Variables that are passed on although their names look secret.
    #[serde(deserialize_with = "variables")]
    pub allow_env: Vec<String>,
    /// The [limit](../sandbox.md#limits) on processes and threads: 16 or more, or 0 for none.
    #[serde(deserialize_with = "processes")]
    pub max_processes: u64,
    /// The limit on memory: 64 or more, or 0 for none.
    #[serde(deserialize_with = "memory")]
    pub max_memory_mib: u64,
    /// The limit on temp space, which caps each file and not their total; 0 for none.
    #[serde(deserialize_with = "temp")]
    pub max_temp_mib: u64,
}

impl Settings {
    pub fn limits(&self) -> Limits {
        Limits {
            processes: self.max_processes,
            memory_mib: self.max_memory_mib,
            temp_mib: self.max_temp_mib,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let limits = Limits::default();
        Self {
            level: Level::default(),
            tier: TierChoice::default(),
            max_landlock_abi: None,
            hide: Vec::new(),
            protect: Vec::new(),
            allow_hosts: Vec::new(),
            allow_read: Vec::new(),
            allow_write: Vec::new(),
            allow_ports: Vec::new(),
            allow_env: Vec::new(),
            max_processes: limits.processes,
            max_memory_mib: limits.memory_mib,
            max_temp_mib: limits.temp_mib,
        }
    }
}

fn within<T: TryFrom<i64>>(
    value: i64,
    range: RangeInclusive<i64>,
    what: &str,
) -> Result<T, String> {
    let (least, most) = (range.start(), range.end());
    T::try_from(value)
        .ok()
        .filter(|_| range.contains(&value))
        .ok_or_else(|| format!("{value} is not {what}; write a number from {least} to {most}"))
}

fn abi<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    Option::deserialize(input)?
        .map(|value| within(value, 4..=255, "a Landlock ABI that stell supports"))
        .transpose()
        .map_err(D::Error::custom)
}

/// Reads a list, and fails with what `check` says of the first wrong item.
fn each<'de, D: Deserializer<'de>, Raw: Deserialize<'de>, Item>(
    input: D,
    check: impl Fn(Raw) -> Result<Item, String>,
) -> Result<Vec<Item>, D::Error> {
    Vec::deserialize(input)?.into_iter().map(|raw| check(raw).map_err(D::Error::custom)).collect()
}

fn ports<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u16>, D::Error> {
    each(input, |port| within(port, 1..=65535, "a port"))
}

fn paths<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    each(input, |path: String| {
        if path.is_empty() || path.contains(['*', '\0']) {
            return Err(format!(
                "{path:?} is not a path; name one file or folder, like \"~/.cache/tool\""
            ));
        }
        Ok(path.into())
    })
}

fn variables<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    each(input, |name: String| {
        if name.is_empty() || name.contains(['=', '$', '*', ' ', '\0']) {
            return Err(format!("{name:?} is not a variable's name; write one like \"NPM_TOKEN\""));
        }
        Ok(name)
    })
}

/// Reads a cap, below whose `least` a worker could not even start.
fn cap<'de, D: Deserializer<'de>>(input: D, least: u64) -> Result<u64, D::Error> {
    let value = i64::deserialize(input)?;
    u64::try_from(value).ok().filter(|&cap| cap == 0 || cap >= least).ok_or_else(|| {
        D::Error::custom(format!("{value} is too low; write {least} or more, or 0 for no limit"))
    })
}

fn processes<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    cap(input, 16)
}

fn memory<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    cap(input, 64)
}

fn temp<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    cap(input, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_survive_a_round_trip() {
        let text =
            "level = 'read-only'\nmax_landlock_abi = 4\nhide = ['**/.env']\nmax_temp_mib = 0";
        let settings: Settings = toml::from_str(text).unwrap();
        assert_eq!(settings.level, Level::ReadOnly);
        assert_eq!(settings.limits(), Limits { temp_mib: 0, ..Limits::default() });
        assert_eq!(toml::from_str(&toml::to_string(&settings).unwrap()), Ok(settings));
    }

    #[test]
    fn a_wrong_value_is_named_with_its_place_and_what_would_be_right() {
        for (line, value, advice) in [
            ("level = 'open'", "open", "full-access"),
            ("max_landlock_abi = 3", "3", "from 4"),
            ("hide = ['a[']", "a[", "**/.env"),
            ("allow_ports = [80, 70000]", "70000", "1 to 65535"),
            ("allow_write = ['out/*']", "out/*", "one file or folder"),
            ("allow_env = ['A=1']", "A=1", "NPM_TOKEN"),
            ("max_processes = 2", "2", "16 or more"),
            ("hidden = []", "hidden", "`hide`"),
        ] {
            let first = "tier = 'auto'\n";
            let error = toml::from_str::<Settings>(&format!("{first}{line}")).unwrap_err();
            assert!(error.message().contains(value) && error.message().contains(advice), "{error}");
            assert!(error.span().unwrap().start >= first.len(), "{error}");
        }
    }
}
