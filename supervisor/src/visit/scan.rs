//! The user's checkout as a tree, with no session: a worker that can only read reports its files.

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::worker::v1::{FileBatch, ScanRequest};
use stell_sandbox::Level;
use stell_workspace::{Edit, TreeId};
use tokio::task::block_in_place;

use super::Visit;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::walls::pen;
use crate::walls::site::Site;
use crate::walls::worker::Worker;

pub(crate) async fn of_checkout(
    supervisor: Arc<Supervisor>,
    setup: Setup,
) -> Result<(Visit, TreeId), Problem> {
    let level = match setup.settings.sandbox.level {
        Level::Unrestricted => Level::Unrestricted,
        _ => Level::ReadOnly,
    };
    let site = Site::of_checkout(Arc::new(setup), super::temp_folder(&supervisor))?;
    let visit = Visit { site, level };
    let (site, policy) = (&visit.site, visit.site.policy(level));
    let pen = pen::open(&supervisor.executable, site, level).await?;
    let environment = pen::variables(&pen, &policy, site);
    let scanned = async {
        let (worker, _kernel) = Worker::spawn(&pen, site, policy, environment).await?;
        worker.attend(scan(&worker, site)).await
    };
    let tree = scanned.await;
    pen.close().await;
    // To a client, the code of a lost worker would mean that the supervisor is lost.
    let tree =
        tree.map_err(|problem| Problem { code: tonic::Code::FailedPrecondition, ..problem })?;
    Ok((visit, tree))
}

async fn scan(worker: &Worker, site: &Site) -> Result<TreeId, Problem> {
    let mut edits = Vec::new();
    let unusable = ask(worker, site, Vec::new(), &mut edits).await?;
    if !unusable.is_empty() {
        ask(worker, site, unusable, &mut edits).await?;
    }
    block_in_place(|| {
        let trees = site.setup.project.trees()?;
        Ok(trees.update(trees.empty()?, edits)?)
    })
}

/// Returns the files for which the worker has named a blob that is not to be had.
async fn ask(
    worker: &Worker,
    site: &Site,
    include: Vec<Vec<u8>>,
    edits: &mut Vec<Edit>,
) -> Result<Vec<Vec<u8>>, Problem> {
    let request = ScanRequest { include, others_since: None };
    let mut batches = worker.client().scan(request).await?.into_inner();
    let mut unusable = Vec::new();
    while let Some(FileBatch { changes, incomplete }) = batches.message().await? {
        if !incomplete.is_empty() {
            let workspace = site.workspace.display();
            return Err(Problem::failed(format!("{workspace} is too large to read: {incomplete}")));
        }
        block_in_place(|| {
            let trees = site.setup.project.trees()?;
            for change in changes {
                let path = change.path.clone();
                match trees.admit(change)? {
                    Some(edit) => edits.push(edit),
                    None => unusable.push(path),
                }
            }
            Ok::<_, Problem>(())
        })?;
    }
    Ok(unusable)
}
