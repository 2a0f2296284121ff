//! A cgroup for each pen, where a part of the cgroup v2 tree has been delegated to the user.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::NixPath;
use nix::unistd::geteuid;

use crate::Limits;

const ROOT: &str = "/sys/fs/cgroup";
const PREFIX: &str = "stell-pen-";

/// A pen's cgroup. Dropping it kills whatever is still inside.
#[derive(Debug)]
pub(crate) struct Cgroup(PathBuf);

impl Cgroup {
    /// Moves `keeper` into a new cgroup with `limits`, if one can be had.
    pub(crate) async fn enclose(keeper: u32, limits: Limits) -> Option<Self> {
        let parent = delegated_parent()?;
        // Moving a process waits for an RCU grace period.
        let create = move || Self::create(&parent, keeper, limits).ok();
        tokio::task::spawn_blocking(create).await.ok()?
    }

    fn create(parent: &Path, keeper: u32, limits: Limits) -> io::Result<Self> {
        fs::write(parent.join("cgroup.subtree_control"), "+memory +pids")?;
        remove_abandoned(parent);
        let path = parent.join(format!("{PREFIX}{keeper}"));
        fs::create_dir(&path)?;
        let cgroup = Self(path);
        let cap = |cap: u64| if cap == 0 { "max".into() } else { cap.to_string() };
        fs::write(cgroup.0.join("pids.max"), cap(limits.processes))?;
        fs::write(cgroup.0.join("memory.max"), cap(limits.memory_bytes()))?;
        fs::write(cgroup.0.join("cgroup.procs"), keeper.to_string())?;
        Ok(cgroup)
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // A cgroup that is not empty yet is left for the next pen to remove.
        if fs::remove_dir(&self.0).is_err() {
            let _ = fs::write(self.0.join("cgroup.kill"), "1");
        }
    }
}

/// The cgroup above our own: one that holds processes cannot have limited children.
fn delegated_parent() -> Option<PathBuf> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    let ours = membership.lines().find_map(|line| line.strip_prefix("0::/"))?;
    let parent = Path::new(ROOT).join(Path::new(ours).parent()?);
    let owner = parent.join("cgroup.subtree_control").metadata().ok()?.uid();
    // Root owns the whole tree, so for root only systemd's mark shows a delegation.
    let is_ours = owner == geteuid().as_raw() && (owner != 0 || is_marked_delegated(&parent));
    is_ours.then_some(parent)
}

fn is_marked_delegated(cgroup: &Path) -> bool {
    let length = cgroup.with_nix_path(|path| {
        // SAFETY: both names are C strings, and a size of zero asks only for the length.
        unsafe { libc::getxattr(path.as_ptr(), c"user.delegate".as_ptr(), std::ptr::null_mut(), 0) }
    });
    length.is_ok_and(|length| length > 0)
}

/// Removes the cgroups of keepers that are gone. The kernel refuses if one is still in use.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if let Some(keeper) = entry.file_name().to_string_lossy().strip_prefix(PREFIX)
            && !Path::new("/proc").join(keeper).exists()
        {
            let _ = fs::remove_dir(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cgroup_gets_the_limits_and_the_keeper_and_replaces_abandoned_ones() {
        let parent = tempfile::tempdir().unwrap();
        let [abandoned, live] =
            [u32::MAX, std::process::id()].map(|pid| parent.path().join(format!("{PREFIX}{pid}")));
        fs::create_dir(&abandoned).unwrap();
        fs::create_dir(&live).unwrap();
        let limits = Limits { processes: 0, memory_mib: 64, temp_mib: 1 };
        let cgroup = Cgroup::create(parent.path(), 7, limits).unwrap();
        let written = ["pids.max", "memory.max", "cgroup.procs"]
            .map(|name| fs::read_to_string(cgroup.0.join(name)).unwrap());
        assert_eq!(written, ["max", "67108864", "7"]);
        assert!(live.exists() && !abandoned.exists());
    }
}
