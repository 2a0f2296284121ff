//! Folders that are removed while the work goes on. Each is first moved to the trash, so what one
//! supervisor leaves there the next removes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stell_proto::Home;
use stell_sandbox::remove_tree;
use tokio::sync::Notify;
use tokio::task::block_in_place;

use crate::supervisor::Supervisor;

#[derive(Debug)]
pub(crate) struct Trash {
    folder: PathBuf,
    filled: Notify,
}

impl Trash {
    pub(crate) fn new(home: &Home) -> Self {
        Self { folder: home.path().join("trash"), filled: Notify::new() }
    }

    /// Once this returns, nothing is at `path`.
    pub(crate) fn take(&self, path: &Path) {
        if path.symlink_metadata().is_err() {
            return;
        }
        let place = self.folder.join(format!("{:016x}", rand::random::<u64>()));
        block_in_place(|| {
            match fs::create_dir_all(&self.folder).and_then(|()| fs::rename(path, &place)) {
                Ok(()) => self.filled.notify_one(),
                // It may be on another file system, or the disk may be full.
                Err(_) => _ = remove_tree(path),
            }
        });
    }
}

pub(crate) async fn empty_trash(supervisor: Arc<Supervisor>) {
    let Trash { folder, filled } = &supervisor.trash;
    loop {
        block_in_place(|| {
            let _busy = supervisor.busy();
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                remove_tree(&entry.path());
            }
        });
        filled.notified().await;
    }
}
