//! Having a model merge and correct memories that are alike, when a project is idle or on request.
//! Each wording of a memory is looked at once, so a shelf that does not change costs nothing.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use stell_gateway::Route;
use stell_memory::{Cluster, Source};
use stell_proto::Problem;
use tokio::sync::Notify;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};

use super::Desk;
use super::scribe::{self, Brief, Findings};
use crate::lock;
use crate::session::Session;
use crate::supervisor::Supervisor;

const INSTRUCTIONS: &str = include_str!("consolidation.md");
/// The shelves are free for recall between two batches.
const BATCH: u32 = 50;
const MAX_BATCHES: usize = 40;
const MAX_REQUEST_BYTES: usize = 12_000;

/// The projects whose last turn has ended, by their folders.
#[derive(Debug, Default)]
pub(super) struct Lulls {
    waiting: Mutex<HashMap<PathBuf, Lull>>,
    changed: Notify,
}

#[derive(Debug)]
struct Lull {
    due: Instant,
    desk: Desk,
    /// That of the last turn, which is charged.
    session: Arc<Session>,
}

impl Lulls {
    pub(super) fn interrupt(&self, desk: &Desk) {
        lock(&self.waiting).remove(&desk.setup.project.folder);
    }

    async fn next(&self) -> Lull {
        loop {
            let is_due = |_: &PathBuf, lull: &mut Lull| lull.due <= Instant::now();
            if let Some((_, lull)) = lock(&self.waiting).extract_if(is_due).next() {
                return lull;
            }
            let earliest = lock(&self.waiting).values().map(|lull| lull.due).min();
            match earliest {
                Some(due) => drop(timeout_at(due, self.changed.notified()).await),
                None => self.changed.notified().await,
            }
        }
    }
}

pub(super) fn schedule(desk: Desk, session: &Arc<Session>) {
    if desk.settings().consolidate && desk.library.exists() {
        let due = Instant::now() + Duration::from_secs(desk.settings().consolidate_after_s.into());
        let (supervisor, project) = (desk.supervisor.clone(), desk.setup.project.folder.clone());
        let lulls = &supervisor.memories.lulls;
        lock(&lulls.waiting).insert(project, Lull { due, desk, session: session.clone() });
        lulls.changed.notify_one();
    }
}

/// Makes at most one request for each lull. Waiting for one does not keep the supervisor.
pub(crate) async fn tend(supervisor: Arc<Supervisor>) {
    loop {
        let Lull { desk, session, .. } = supervisor.memories.lulls.next().await;
        let _busy = supervisor.busy();
        desk.in_background(&session, async |route| desk.consolidate_on(route).await).await;
    }
}

impl Desk {
    /// `None` if there was nothing to ask about.
    pub(crate) async fn consolidate(&self) -> Result<Option<Findings>, Problem> {
        block_in_place(|| self.library.catch_up())?;
        self.consolidate_on(&self.scribe()?).await
    }

    async fn consolidate_on(&self, route: &Route) -> Result<Option<Findings>, Problem> {
        let clusters = block_in_place(|| self.clusters())?;
        if clusters.is_empty() {
            return Ok(None);
        }
        let mut numbers = 0..;
        let group = |cluster: &Cluster| {
            let numbered = cluster.iter().zip(&mut numbers);
            numbered.map(|(memory, number)| scribe::describe(number, memory)).collect::<Value>()
        };
        let material = json!({ "groups": clusters.iter().map(group).collect::<Value>() });
        let (source, shown) = (Source::Consolidation, clusters.concat());
        let brief =
            Brief { source, instructions: INSTRUCTIONS, material, most: shown.len(), shown };
        let mut findings = self.consult(route, brief, None).await?;
        findings.candidates = findings.candidates.and_then(|candidates| {
            block_in_place(|| self.library.set_examined(&clusters))?;
            Ok(candidates)
        });
        Ok(Some(findings))
    }

    /// As many as fit one request. Memories that are like no other are ticked off on the way.
    fn clusters(&self) -> Result<Vec<Cluster>, Problem> {
        for _ in 0..MAX_BATCHES {
            let batch = self.library.unexamined(BATCH)?;
            let is_last = batch.is_empty();
            let (mut clusters, settled): (Vec<_>, Vec<_>) =
                batch.into_iter().partition(|cluster| {
                    cluster.len() > 1 && cluster.iter().all(scribe::is_rewritable)
                });
            self.library.set_examined(&settled)?;
            let mut bytes = 0;
            clusters.retain(|cluster| {
                bytes += cluster.iter().map(|memory| memory.text.len()).sum::<usize>();
                bytes <= MAX_REQUEST_BYTES
            });
            if is_last || !clusters.is_empty() {
                return Ok(clusters);
            }
        }
        Ok(Vec::new())
    }
}
