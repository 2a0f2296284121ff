//! Guarding the protected paths that the kernel cannot: any in the Landlock tier, and in the full
//! tier those that do not exist yet. They are recorded before a command and put back after it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use stell_proto::Problem;
use stell_sandbox::{Level, Policy, Tier, Tripwire};
use tokio::task::block_in_place;

use crate::site::Site;
use crate::some_of;

#[derive(Debug)]
pub(crate) struct Sentry {
    /// The record is a file, so that it is checked even if the supervisor dies in between.
    record: PathBuf,
    /// Takes what is displaced, which could have been the user's own change.
    quarantine: PathBuf,
}

impl Sentry {
    pub(crate) fn new(folder: &Path, quarantine: PathBuf) -> Self {
        Self { record: folder.join("tripwire.v1.json"), quarantine }
    }

    pub(crate) fn paths(site: &Site, tier: Tier, policy: &Policy) -> Vec<PathBuf> {
        let mut paths = site.guarded().to_vec();
        match tier {
            _ if matches!(policy.level, Level::ReadOnly | Level::Unrestricted) => paths.clear(),
            Tier::None => paths.clear(),
            Tier::Landlock => paths.extend(site.git_controls()),
            Tier::Full | Tier::Seatbelt => paths.retain(|path| !policy.read_only.contains(path)),
        }
        paths
    }

    /// Records `paths`, and returns a warning for each that cannot be.
    pub(crate) fn arm(&self, paths: &[PathBuf]) -> Result<Vec<String>, Problem> {
        let (mut wires, mut warnings) = (Vec::new(), Vec::new());
        block_in_place(|| {
            for path in paths {
                match Tripwire::arm(std::slice::from_ref(path)) {
                    Ok(wire) => wires.push(wire),
                    Err(error) => {
                        warnings.push(format!("commands can change {}: {error}", path.display()))
                    }
                }
            }
            if !wires.is_empty() {
                let json = serde_json::to_vec(&wires).map_err(Problem::failed)?;
                fs::write(&self.record, json).map_err(|error| self.cannot("write", error))?;
            }
            Ok(warnings)
        })
    }

    /// Puts back what has changed since `arm`, if it is armed, and returns a warning if anything had.
    pub(crate) fn check(&self) -> Result<Option<String>, Problem> {
        let json = match fs::read(&self.record) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            json => json.map_err(|error| self.cannot("read", error))?,
        };
        // A record is cut short only by a crash before its command had started.
        let wires: Vec<Tripwire> = serde_json::from_slice(&json).unwrap_or_default();
        let quarantine = self.quarantine.join(stell_proto::millis(stell_proto::now()).to_string());
        let mut changed = Vec::new();
        for wire in wires {
            let restored = block_in_place(|| wire.restore_keeping(&quarantine));
            changed.extend(restored.map_err(|error| {
                Problem::failed(format!(
                    "a protected file was changed and cannot be put back: {error}"
                ))
            })?);
        }
        fs::remove_file(&self.record).map_err(|error| self.cannot("remove", error))?;
        Ok((!changed.is_empty()).then(|| {
            format!(
                "{} is protected, and was changed during a command. It has been put back; the changed version is in {}",
                some_of(changed.iter().map(|path| path.display()), 5),
                quarantine.display()
            )
        }))
    }

    fn cannot(&self, action: &str, error: std::io::Error) -> Problem {
        Problem::failed(format!("cannot {action} {}: {error}", self.record.display()))
    }
}
