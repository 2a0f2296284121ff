//! Guarding the protected paths that the kernel cannot: any in the Landlock tier, and in the full
//! tier those that do not exist yet. They are recorded before a command and put back after it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stell_proto::Problem;
use stell_sandbox::{Level, Policy, Tier, Tripwire};
use tokio::task::block_in_place;

use super::site::Site;
use crate::words::some_of;

#[derive(Debug)]
pub(crate) struct Sentry {
    /// The record is a file, so that it is checked even if the supervisor dies in between.
    record: PathBuf,
    /// Takes what is displaced, which could have been the user's own change.
    quarantine: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    wires: Vec<Tripwire>,
    /// What the user has approved of changing, in the midst of those.
    spared: Vec<PathBuf>,
}

impl Sentry {
    pub(crate) fn new(folder: &Path, quarantine: PathBuf) -> Self {
        Self { record: folder.join("tripwire.v1.json"), quarantine }
    }

    pub(crate) fn paths(site: &Site, tier: Tier, policy: &Policy) -> Vec<PathBuf> {
        let mut paths = site.guarded();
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
            for (path, wire) in paths.iter().zip(Tripwire::arm_each(paths)) {
                match wire {
                    Ok(wire) => wires.push(wire),
                    Err(error) => {
                        warnings.push(format!("commands can change {}: {error}", path.display()))
                    }
                }
            }
            if !wires.is_empty() {
                self.write(&Record { wires, spared: Vec::new() })?;
            }
            Ok(warnings)
        })
    }

    /// Lets these paths change, if it is armed.
    pub(crate) fn spare(&self, paths: &[PathBuf]) -> Result<(), Problem> {
        match (!paths.is_empty()).then(|| self.read()).transpose()?.flatten() {
            Some(record) => self.write(&Record { spared: paths.to_vec(), ..record }),
            None => Ok(()),
        }
    }

    /// Puts back what has changed since `arm`, if it is armed, and returns a warning if anything had.
    pub(crate) fn check(&self) -> Result<Option<String>, Problem> {
        let Some(Record { mut wires, spared }) = self.read()? else { return Ok(None) };
        wires.retain(|wire| !wire.is_still_bare());
        let (quarantine, mut changed) = (self.quarantine(), BTreeSet::new());
        let restore = || {
            let approved = Tripwire::arm(&spared)?;
            for wire in &wires {
                changed.extend(wire.restore_keeping(&quarantine)?);
            }
            approved.restore()
        };
        if !wires.is_empty() {
            block_in_place(restore).map_err(|error| {
                Problem::failed(format!(
                    "a protected file was changed and cannot be put back: {error}"
                ))
            })?;
        }
        fs::rename(&self.record, self.blank()).map_err(|error| self.cannot("remove", error))?;
        changed.retain(|path| {
            !spared.iter().any(|approved| approved.starts_with(path) || path.starts_with(approved))
        });
        Ok((!changed.is_empty()).then(|| report(&changed, &quarantine)))
    }

    /// A new folder for what is about to be displaced.
    pub(crate) fn quarantine(&self) -> PathBuf {
        self.quarantine.join(stell_proto::millis(stell_proto::now()).to_string())
    }

    fn read(&self) -> Result<Option<Record>, Problem> {
        match fs::read(&self.record) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.cannot("read", error)),
            // A record is cut short only by a power cut.
            Ok(json) => Ok(Some(serde_json::from_slice(&json).unwrap_or_default())),
        }
    }

    fn write(&self, record: &Record) -> Result<(), Problem> {
        let json = serde_json::to_vec(record).map_err(Problem::failed)?;
        let blank = self.blank();
        let write = |mut file: File| file.write_all(&json).and(file.set_len(json.len() as u64));
        let file = File::options().write(true).create(true).truncate(false).open(&blank);
        (file.and_then(write).and_then(|()| fs::rename(&blank, &self.record)))
            .map_err(|error| self.cannot("write", error))
    }

    /// The record's file while there is no record. A new one for each command costs ext4 up to a
    /// millisecond.
    fn blank(&self) -> PathBuf {
        self.record.with_extension("blank")
    }

    fn cannot(&self, action: &str, error: std::io::Error) -> Problem {
        Problem::failed(format!("cannot {action} {}: {error}", self.record.display()))
    }
}

pub(crate) fn report(changed: &BTreeSet<PathBuf>, quarantine: &Path) -> String {
    format!(
        "{} is protected, and was changed during a command. It has been put back; the changed version is in {}",
        some_of(changed.iter().map(|path| path.display()), 5),
        quarantine.display()
    )
}
