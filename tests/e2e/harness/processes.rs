//! The processes that come from one world, as `/proc` shows them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::World;

/// A process that is alive. Zombies do not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) parent: u32,
    /// Its arguments, joined by spaces.
    pub(crate) command: String,
}

impl Process {
    /// `None` once it has ended.
    pub(crate) fn find(pid: u32) -> Option<Self> {
        let stat = read(pid, "stat");
        // The name before these fields is in brackets, and may hold brackets and spaces itself.
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let (state, parent) = (fields.next()?, fields.next()?.parse().ok()?);
        let command = read(pid, "cmdline").replace('\0', " ").trim_end().to_owned();
        (!matches!(state, "Z" | "X")).then_some(Self { pid, parent, command })
    }

    /// Whether it runs an executable in `root`, or has its home there. Orphans keep both marks.
    fn comes_from(&self, root: &Path) -> bool {
        let is_home = |variable: &str| {
            variable.strip_prefix("HOME=").is_some_and(|home| Path::new(home).starts_with(root))
        };
        fs::read_link(format!("/proc/{}/exe", self.pid)).is_ok_and(|exe| exe.starts_with(root))
            || Path::new(&self.command).starts_with(root)
            || read(self.pid, "environ").split('\0').any(is_home)
    }
}

/// Sends a signal to a process of the test's own, and says whether it was still there.
pub(crate) fn signal(pid: u32, signal: Signal) -> bool {
    kill(Pid::from_raw(pid.try_into().unwrap()), signal).is_ok()
}

fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into()
}

impl World {
    /// Its clients, supervisor, keepers, workers and their commands, orphaned or not.
    pub(crate) fn processes(&self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let (mut ours, mut others): (Vec<_>, Vec<_>) =
            pids.filter_map(Process::find).partition(|process| process.comes_from(self.root()));
        loop {
            let parents: BTreeSet<_> = ours.iter().map(|process| process.pid).collect();
            ours.extend(others.extract_if(.., |process| parents.contains(&process.parent)));
            if ours.len() == parents.len() {
                return ours;
            }
        }
    }
}
