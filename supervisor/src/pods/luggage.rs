//! The files that a pod is sent: as trees, of whose objects it gets only those that it lacks.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use stell_permissions::{Place, Places};
use stell_proto::Problem;
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{
    FileChange, FileKind, Inventory, ObjectName, Objects, Placement, Placements,
};
use stell_workspace::{TreeId, Trees};
use tokio::task::block_in_place;

use super::Pod;
use crate::agent::Agent;
use crate::paths::text;
use crate::walls::site::{Kind, Site};

const BATCH_BYTES: usize = 2 << 20;
/// For each call. A pod whose volume hangs still answers pings, and holds one of the deliveries.
const FILES_TIME: Duration = Duration::from_secs(10 * 60);
/// For each of the user's folders of scripts.
const MAX_SCRIPTS: usize = 5_000;
const MAX_SCRIPT_MIB: u64 = 32;

/// A tree, and the folder that it is to be in the pod.
type Parcel = (TreeId, PathBuf);

impl Pod {
    /// The workspace as it was when the agent began, and what its hooks and skills need.
    pub(super) async fn send_first_files(&self, agent: &Agent) -> Result<(), Problem> {
        let trees = agent.run.setup.project.trees()?;
        let parcels = block_in_place(|| first_parcels(agent, &trees))?;
        self.send(agent, trees, parcels).await
    }

    /// The results that were too long for the conversation, which the next call may want to read.
    pub(crate) async fn send_results(&self, agent: &Agent) -> Result<(), Problem> {
        let mut sent = self.results.lock().await;
        let new = block_in_place(|| results_but(&agent.site, &sent));
        if new.is_empty() {
            return Ok(());
        }
        let trees = agent.run.setup.project.trees()?;
        let parcels = block_in_place(|| {
            let parcel = |folder: &PathBuf| Ok((tree_of(&trees, folder, &new)?, folder.clone()));
            agent.site.results.iter().map(parcel).collect::<Result<Vec<Parcel>, Problem>>()
        })?;
        self.send(agent, trees, parcels).await?;
        sent.extend(new);
        Ok(())
    }

    async fn send(&self, agent: &Agent, trees: Trees, parcels: Vec<Parcel>) -> Result<(), Problem> {
        let roots: Vec<_> = parcels.iter().map(|(tree, _)| *tree).collect();
        let names = block_in_place(|| trees.inventory(&roots))?;
        let inventory = Inventory { names: names.clone() };
        let lacking = self.ask_within(FILES_TIME, self.client().offer(inventory)).await?;
        // It can have only what it was offered, and each of those once.
        let places = BTreeSet::from_iter(lacking.places);
        let mut wanted: Vec<_> =
            places.into_iter().filter_map(|place| names.get(place as usize).cloned()).collect();
        while !wanted.is_empty() {
            let _place = agent.supervisor().pods.deliveries.acquire().await;
            let batch = block_in_place(|| next_batch(&trees, &mut wanted))?;
            self.ask_within(FILES_TIME, self.client().deliver(batch)).await?;
        }
        let mut placements = Vec::new();
        for (tree, folder) in parcels {
            // Commands may start in the workspace itself, which is then named twice.
            let as_repository = placements.is_empty() && folder == agent.site.workspace;
            placements.push(Placement {
                tree: tree.to_string(),
                folder: text(&folder),
                as_repository,
            });
        }
        self.ask_within(FILES_TIME, self.client().unpack(Placements { placements })).await.map(drop)
    }
}

fn next_batch(trees: &Trees, wanted: &mut Vec<ObjectName>) -> Result<Objects, Problem> {
    let (mut objects, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(name) = wanted.pop()
    {
        let object = trees.export(&name)?;
        bytes += object.data.len();
        objects.push(object);
    }
    Ok(Objects { objects })
}

/// The workspace comes first.
fn first_parcels(agent: &Agent, trees: &Trees) -> Result<Vec<Parcel>, Problem> {
    let (site, setup) = (&agent.site, &agent.run.setup);
    let ready = agent.session.read(|state| state.work.worktree.clone());
    let started = || agent.task().and_then(|task| task.started).map(|(_, it)| it.tree);
    let first = ready.map(|ready| ready.parent_tree).or_else(started).filter(|it| !it.is_empty());
    let first = first.ok_or_else(|| {
        Problem::failed("a pod gets its files from a checkpoint, and its parent has none")
    })?;
    let mut parcels: Vec<Parcel> = vec![(first.parse()?, site.workspace.clone())];
    // The kernel can grant only what exists when a worker starts.
    let (empty, caches) = (trees.empty()?, setup.project.caches());
    let folders = site.results.iter().chain([&site.directory, &caches]);
    parcels.extend(folders.map(|folder| (empty, folder.clone())));

    for folder in script_folders(agent) {
        match files_in(site, &folder) {
            Some(files) => parcels.push((tree_of(trees, &folder, &files)?, folder)),
            None => agent.session.warn(format!(
                "pods lack {}, which has over {MAX_SCRIPTS} files or {MAX_SCRIPT_MIB} MiB",
                folder.display()
            ))?,
        }
    }
    let checkout = users_checkout(agent).filter(|tree| trees.has(*tree));
    parcels.extend(checkout.map(|tree| (tree, setup.project.location.root.clone())));
    Ok(parcels)
}

/// Hooks and skills have their scripts there, where no subagent can change them.
fn users_checkout(agent: &Agent) -> Option<TreeId> {
    let (setup, top) = (&agent.run.setup, agent.lineage().last()?);
    let mut skills = setup.library.skills().filter_map(|skill| skill.folder.as_ref());
    let has_skills = skills.any(|folder| folder.starts_with(&setup.project.location.root));
    if !has_skills && setup.library.hooks().is_empty() {
        return None;
    }
    let tree = top.session.read(|state| match top.site.kind {
        // Nothing guards the scripts in a worktree.
        Kind::Worktree => state.first_tree.clone(),
        Kind::Checkout | Kind::Shared => state.last_tree.clone(),
    });
    tree?.parse().ok()
}

/// The user's own folders of hooks and skills, as far as a pod has room for them.
fn script_folders(agent: &Agent) -> Vec<PathBuf> {
    let (setup, mut folders) = (&agent.run.setup, agent.run.setup.script_folders());
    let skills = setup.library.skills().filter_map(|skill| skill.folder.clone());
    for folder in skills.chain([setup.user_home.join(".claude/hooks")]) {
        let is_in = |above: &PathBuf| folder.starts_with(above);
        let is_sent = is_in(&setup.project.location.root) || folders.iter().any(is_in);
        if !is_sent && folder.starts_with(&setup.user_home) && folder.is_dir() {
            folders.push(folder);
        }
    }
    folders
}

/// The files under a folder that the agent could read here, through links too. `None` if too many.
fn files_in(site: &Site, folder: &Path) -> Option<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    let (mut entries_left, mut bytes_left) = (MAX_SCRIPTS, MAX_SCRIPT_MIB << 20);
    while let Some(folder) = pending.pop() {
        for path in entries(&folder).filter(|path| !path.ends_with(".git")) {
            entries_left = entries_left.checked_sub(1)?;
            let real = path.canonicalize().ok().filter(|real| site.place(real) != Place::Hidden);
            match real.and_then(|real| real.metadata().ok()) {
                Some(found) if found.is_dir() => pending.push(path),
                Some(found) if found.is_file() => {
                    bytes_left = bytes_left.checked_sub(found.len())?;
                    files.push(path);
                }
                _ => {}
            }
        }
    }
    Some(files)
}

fn results_but(site: &Site, sent: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let all = site.results.iter().flat_map(|folder| entries(folder));
    all.filter(|file| file.extension() == Some("txt".as_ref()) && !sent.contains(file)).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Of those `files` that are in `folder`, and can be read.
fn tree_of(trees: &Trees, folder: &Path, files: &[PathBuf]) -> Result<TreeId, Problem> {
    let mut edits = Vec::new();
    for file in files {
        let Ok(inner) = file.strip_prefix(folder) else { continue };
        let (Ok(found), Ok(data)) = (file.metadata(), fs::read(file)) else { continue };
        let kind = if found.mode() & 0o100 == 0 { FileKind::Regular } else { FileKind::Executable };
        edits.extend(trees.admit(FileChange {
            path: inner.as_os_str().as_bytes().into(),
            kind: kind.into(),
            content: Some(Content::Data(data)),
            ..Default::default()
        })?);
    }
    Ok(trees.update(trees.empty()?, edits)?)
}
