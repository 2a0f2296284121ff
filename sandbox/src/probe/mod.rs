//! `stell doctor`'s check: really tries each wall, on files and listeners of its own.
//!
//! Each attempt also runs unconfined. Only one that succeeds there shows anything by failing here.

mod attempt;
mod range;

use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use self::attempt::Attempt;
use self::range::Range;
use crate::limits::threads_on_this_machine;
use crate::{Enforcer, Error, Level, Limits, Pen, PenOptions, Settings, Tier};

/// What came of trying one wall.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub name: String,
    pub status: Status,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Holds,
    /// Nothing stops it, and at this level or in this tier nothing is meant to.
    Open,
    /// A wall that should hold does not, or the check could not run.
    Failed,
}

fn finding(name: &str, status: Status, detail: impl Into<String>) -> Finding {
    Finding { name: name.to_owned(), status, detail: detail.into() }
}

/// Tries each wall of the sandbox that `settings` choose. The first finding is the tier.
pub async fn probe(executable: &File, settings: &Settings) -> Vec<Finding> {
    let options = PenOptions {
        tier: settings.tier,
        max_landlock_abi: settings.max_landlock_abi,
        level: settings.level,
        limits: settings.limits(),
        proxy: false,
    };
    let mut findings = Vec::new();
    if let Err(error) = survey(executable, options, &mut findings).await {
        let name = if findings.is_empty() { "tier" } else { "sandbox" };
        findings.push(finding(name, Status::Failed, error.to_string()));
    }
    findings
}

async fn survey(
    executable: &File,
    options: PenOptions,
    findings: &mut Vec<Finding>,
) -> Result<(), Error> {
    let pen = Pen::open(executable, options).await?;
    findings.push(tier(&pen));
    if pen.tier() == Tier::None {
        return Ok(());
    }
    let range = Range::new(options.level)
        .map_err(|error| Error::Launch(format!("cannot set up a scratch folder: {error}")))?;
    findings.push(match range.succeeds(&pen, range.allowed_write(1)).await? {
        true => finding("allowed write", Status::Holds, "the temp folder can be written"),
        false => finding("allowed write", Status::Failed, "even the temp folder cannot be written"),
    });

    let free = Pen::open(executable, PenOptions { level: Level::Unrestricted, ..options }).await?;
    for (name, attempt) in range.walls()? {
        let is_network = matches!(attempt, Attempt::Tcp(_) | Attempt::Udp(_));
        let control = range.succeeds(&free, attempt.clone()).await?;
        findings.push(match (control, range.succeeds(&pen, attempt).await?) {
            (true, false) => finding(name, Status::Holds, "refused inside, and allowed outside"),
            (false, false) => finding(name, Status::Holds, "refused outside the sandbox too"),
            (_, true) if is_network && options.level.has_network() => {
                finding(name, Status::Open, format!("the level {} allows it", options.level))
            }
            (_, true) => finding(name, Status::Failed, "it succeeded inside the sandbox"),
        });
    }
    for cap in caps(&range, options.limits, &pen) {
        findings.push(cap.check(executable, options, &range, &pen).await?);
    }
    free.close().await;
    pen.close().await;
    Ok(())
}

fn tier(pen: &Pen) -> Finding {
    let mut detail = pen.tier().to_string();
    detail.extend(pen.landlock_abi().map(|abi| format!(", Landlock ABI {abi}")));
    detail.extend(pen.fallback_reason().map(|reason| format!("; not the full tier: {reason}")));
    finding("tier", if pen.tier() == Tier::None { Status::Open } else { Status::Holds }, detail)
}

/// One of the limits, tried at a size that is harmless to exceed.
struct Cap {
    name: &'static str,
    setting: u64,
    meaning: &'static str,
    small: Limits,
    excess: Attempt,
}

fn caps(range: &Range, limits: Limits, pen: &Pen) -> [Cap; 3] {
    let by_cgroup = pen.enforcer() == Enforcer::Cgroup;
    let is_exact = by_cgroup || pen.tier() == Tier::Full;
    let slack = if is_exact { 0 } else { threads_on_this_machine() + 64 };
    [
        Cap {
            name: "process limit",
            setting: limits.processes,
            meaning: if by_cgroup { "for the agent, by cgroup" } else { "by rlimit" },
            small: Limits { processes: 16, ..limits },
            excess: Attempt::Threads(32 + slack),
        },
        Cap {
            name: "memory limit",
            setting: limits.memory_mib,
            meaning: if by_cgroup {
                "MiB for the agent, by cgroup"
            } else {
                "MiB a process, by rlimit"
            },
            small: Limits { memory_mib: 64, ..limits },
            excess: Attempt::Allocate { bytes: 96 << 20 },
        },
        Cap {
            name: "temp limit",
            setting: limits.temp_mib,
            meaning: "MiB a file, by rlimit; the folder's total is not capped",
            small: Limits { temp_mib: 1, ..limits },
            excess: range.allowed_write(2 << 20),
        },
    ]
}

impl Cap {
    async fn check(
        self,
        executable: &File,
        options: PenOptions,
        range: &Range,
        roomy: &Pen,
    ) -> Result<Finding, Error> {
        let Self { name, setting, meaning, small, excess } = self;
        if setting == 0 {
            return Ok(finding(name, Status::Open, "it is set to 0"));
        }
        let tight = Pen::open(executable, PenOptions { limits: small, ..options }).await?;
        let control = range.succeeds(roomy, excess.clone()).await?;
        let exceeded = range.succeeds(&tight, excess).await?;
        tight.close().await;
        Ok(match (control, exceeded) {
            (_, true) => finding(name, Status::Open, "not enforced for this user without a cgroup"),
            (true, false) => finding(name, Status::Holds, format!("{setting} {meaning}")),
            (false, false) => finding(
                name,
                Status::Holds,
                format!("{setting} {meaning}; a small test reaches it"),
            ),
        })
    }
}

/// An AppArmor profile that lets `executable` make user namespaces, and so gives the full tier on
/// Ubuntu 24.04. It belongs in `/etc/apparmor.d/stell-worker`.
pub fn apparmor_profile(executable: &Path) -> String {
    let mut path = String::new();
    for character in executable.to_string_lossy().chars() {
        if r#"\"*?[]{}^@"#.contains(character) {
            path.push('\\');
        }
        path.push(character);
    }
    format!(
        "abi <abi/4.0>,\n\nprofile stell-worker \"{path}\" flags=(unconfined) {{\n  userns,\n}}\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_apparmor_profile_names_exactly_one_executable() {
        let profile = apparmor_profile(Path::new("/opt/a b*/stell-worker"));
        assert!(profile.contains(r#""/opt/a b\*/stell-worker" flags=(unconfined) {"#), "{profile}");
    }
}
