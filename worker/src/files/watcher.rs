//! Learning which paths may have changed, so that a step costs the same in any size of project.
//!
//! inotify is read directly, because the kernel has queued a command's events by the time that the
//! command ends. A watcher with a thread of its own could not say when it had seen them all.

#[cfg(target_os = "linux")]
pub(super) use linux::Watcher;
#[cfg(not(target_os = "linux"))]
pub(super) use other::Watcher;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeSet, HashMap};
    use std::os::fd::AsFd;
    use std::path::{Path, PathBuf};

    use nix::errno::Errno;
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};

    const CHANGES: Flags = Flags::IN_MODIFY
        .union(Flags::IN_CLOSE_WRITE)
        .union(Flags::IN_ATTRIB)
        .union(Flags::IN_CREATE)
        .union(Flags::IN_DELETE)
        .union(Flags::IN_MOVE);

    #[derive(Debug)]
    pub(crate) struct Watcher {
        /// `None` once the system's limits have been met.
        inotify: Option<Inotify>,
        folders: HashMap<WatchDescriptor, PathBuf>,
    }

    impl Watcher {
        pub(crate) fn new() -> Self {
            let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
            Self { inotify, folders: HashMap::new() }
        }

        pub(crate) fn watch(&mut self, root: &Path, folder: &Path) {
            let Some(inotify) = &self.inotify else { return };
            match inotify.add_watch(&root.join(folder), CHANGES | Flags::IN_DONT_FOLLOW) {
                Ok(watch) => drop(self.folders.insert(watch, folder.to_owned())),
                Err(Errno::ENOENT | Errno::EACCES) => {}
                Err(_) => self.inotify = None,
            }
        }

        /// Whether `take` would give no path.
        pub(crate) fn is_quiet(&self) -> bool {
            self.inotify.as_ref().is_some_and(|inotify| {
                poll(&mut [PollFd::new(inotify.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO)
                    == Ok(0)
            })
        }

        /// The paths touched since the last call, or `None` if any may have been.
        pub(crate) fn take(&mut self) -> Option<BTreeSet<PathBuf>> {
            let inotify = self.inotify.as_ref()?;
            let mut paths = BTreeSet::new();
            loop {
                let events = match inotify.read_events() {
                    Err(Errno::EAGAIN) => return Some(paths),
                    events => events.ok()?,
                };
                for event in events {
                    if event.mask.contains(Flags::IN_Q_OVERFLOW) {
                        return None;
                    } else if event.mask.contains(Flags::IN_IGNORED) {
                        self.folders.remove(&event.wd);
                    } else if let Some((folder, name)) = self.folders.get(&event.wd).zip(event.name)
                    {
                        paths.insert(folder.join(name));
                    }
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};

    /// Without inotify every scan looks at every file.
    #[derive(Debug)]
    pub(crate) struct Watcher;

    impl Watcher {
        pub(crate) fn new() -> Self {
            Self
        }

        pub(crate) fn watch(&mut self, _root: &Path, _folder: &Path) {}

        pub(crate) fn is_quiet(&self) -> bool {
            false
        }

        pub(crate) fn take(&mut self) -> Option<BTreeSet<PathBuf>> {
            None
        }
    }
}
