//! The project's wiki. What is to be done about it is for `stell_wiki` to say, from a tree of files.
//!
//! Writing it is a `turn` that no model leads. Each of its tasks has stell's own `check`, and agents
//! find what it says with a `tool`.

pub(crate) mod check;
pub(crate) mod tool;
pub(crate) mod turn;

use std::collections::HashMap;

use stell_proto::Problem;
use stell_proto::worker::v1::file_change::Content;
use stell_proto::worker::v1::{FileChange, FileKind};
use stell_wiki::{Edit, Files, Wiki};
use stell_workspace::{Delta, TreeId, Trees};
use tokio::task::block_in_place;

use crate::walls::site::Site;

/// Asks something of the wiki in a tree of this site's files.
pub(crate) fn consult<T>(
    site: &Site,
    tree: TreeId,
    ask: impl FnOnce(&Wiki<'_>) -> Result<T, Problem>,
) -> Result<T, Problem> {
    block_in_place(|| {
        let trees = site.setup.project.trees()?;
        let files = files(site, &trees, tree)?;
        ask(&Wiki::open(&files, &site.setup.settings.wiki.folder)?)
    })
}

/// No tree has what is hidden. What rules keep from being read is left out here.
fn files<'a>(site: &Site, trees: &'a Trees, tree: TreeId) -> Result<Files<'a>, Problem> {
    let denied = site.unsearchable()?;
    let entry = |Delta { path, new, .. }| {
        let entry = new.filter(|_| !denied.contains(&site.workspace.join(&path)))?;
        Some((path.into_os_string().into_string().ok()?, entry))
    };
    let all = trees.deltas(trees.empty()?, tree)?;
    let entries: HashMap<_, _> = all.into_iter().filter_map(entry).collect();
    let left_out = entries.iter().filter(|(_, entry)| entry.kind() == FileKind::Uncovered);
    let left_out = left_out.map(|(path, _)| path.clone()).collect();
    let files = Files::new(Vec::from_iter(entries.keys().cloned()), move |path| {
        trees.read(*entries.get(path).filter(|entry| entry.kind() != FileKind::Symlink)?)
    });
    Ok(files.leaving_out(left_out))
}

fn edited(trees: &Trees, tree: TreeId, edits: Vec<Edit>) -> Result<TreeId, stell_workspace::Error> {
    let mut admitted = Vec::new();
    for Edit { path, text } in edits {
        let kind = if text.is_some() { FileKind::Regular } else { FileKind::Unspecified };
        admitted.extend(trees.admit(FileChange {
            path: path.into(),
            kind: kind.into(),
            content: text.map(|text| Content::Data(text.into())),
            ..Default::default()
        })?);
    }
    trees.update(tree, admitted)
}
