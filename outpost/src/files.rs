//! The pod's store of content, and the folders that are made of it. No agent's folder is written
//! here once a command has run in it.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stell_proto::tunnel::CACHE_FOLDER;
use stell_proto::worker::v1::{Inventory, Lacking, Objects, Placement, Placements};
use stell_proto::{Home, Problem};
use stell_workspace::Trees;
use tokio::task::spawn_blocking;

/// Names a git directory in the image, whose files need not be sent.
const SEED_VARIABLE: &str = "STELL_SEED";
/// The pod's user has no name of its own, and collecting garbage would outlive its command.
const GIT_CONFIG: &str = "[user]\nname = stell\nemail = stell@localhost\n[gc]\nauto = 0\n";

#[derive(Debug)]
pub(crate) struct Store(Arc<Mutex<Trees>>);

impl Store {
    /// It lies in `STELL_HOME`, which is hidden from commands.
    pub(crate) fn open(home: &Home) -> Result<Self, Problem> {
        let folder = home.path().join(CACHE_FOLDER).join("trees.v1");
        let seed = env::var_os(SEED_VARIABLE).map(PathBuf::from);
        Ok(Self(Arc::new(Mutex::new(Trees::open(&folder, seed.as_deref())?))))
    }

    pub(crate) async fn lacking(&self, Inventory { names }: Inventory) -> Result<Lacking, Problem> {
        self.with_trees(move |trees| {
            let lacking = (0_u32..).zip(&names).filter(|(_, name)| trees.lacks(name));
            Ok(Lacking { places: lacking.map(|(place, _)| place).collect() })
        })
        .await
    }

    pub(crate) async fn take(&self, Objects { objects }: Objects) -> Result<(), Problem> {
        self.with_trees(move |trees| Ok(objects.iter().try_for_each(|it| trees.import(it))?)).await
    }

    pub(crate) async fn unpack(&self, all: Placements) -> Result<(), Problem> {
        self.with_trees(move |trees| all.placements.iter().try_for_each(|it| place(trees, it)))
            .await
    }

    /// The runtime has one thread, which must stay free to answer the supervisor's pings.
    async fn with_trees<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Trees) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let trees = self.0.clone();
        let working = move || work(&trees.lock().unwrap_or_else(PoisonError::into_inner));
        spawn_blocking(working).await.map_err(Problem::failed)?
    }
}

fn place(trees: &Trees, placement: &Placement) -> Result<(), Problem> {
    let (tree, folder) = (placement.tree.parse()?, Path::new(&placement.folder));
    if !placement.as_repository {
        return Ok(trees.unpack_into(tree, folder)?);
    }
    let cannot = |error| Problem::failed(format!("cannot make {}: {error}", folder.display()));
    folder.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(cannot)?;
    trees.unpack(tree, folder, true)?;
    let config = File::options().append(true).open(folder.join(".git/config"));
    config.and_then(|mut file| file.write_all(GIT_CONFIG.as_bytes())).map_err(cannot)
}
