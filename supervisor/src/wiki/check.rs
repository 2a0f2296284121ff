//! The check of a task that writes the wiki's plan, or one of its pages.

use stell_proto::Problem;
use stell_proto::v1::Verdict;
use stell_wiki::Submission;
use stell_workspace::TreeId;
use tokio::task::block_in_place;

use super::{edited, files};
use crate::paths::text;
use crate::shift::Shift;
use crate::tasks::rebase::Work;
use crate::walls::site::Site;

const MAX_FAULTS: usize = 40;

/// Adds the record of the file at `path` to the agent's work, so that both are merged or neither.
pub(crate) async fn record(shift: &Shift, path: &str) -> Result<(), Problem> {
    let Work { base, last, .. } = Work::of(shift).await?;
    let record = with_submission(&shift.agent.site, path, [base, last], |it| it.record())?;
    let mut files = shift.files().await;
    let recorded = files.trees(|trees| edited(trees, last, vec![record]))?;
    files.write(last, recorded).await.map(drop)
}

pub(crate) async fn run(shift: &Shift, path: &str) -> Result<(Verdict, String), Problem> {
    let Work { base, last, deltas } = Work::of(shift).await?;
    let changed: Vec<_> = deltas.iter().map(|delta| text(&delta.path)).collect();
    let mut faults =
        with_submission(&shift.agent.site, path, [base, last], |it| it.faults(&changed))?;
    if faults.len() > MAX_FAULTS {
        let more = faults.split_off(MAX_FAULTS).len();
        faults.push(format!("and {more} more"));
    }
    Ok((if faults.is_empty() { Verdict::Pass } else { Verdict::Fail }, faults.join("\n")))
}

fn with_submission<T>(
    site: &Site,
    path: &str,
    [base, last]: [TreeId; 2],
    ask: impl FnOnce(&Submission<'_>) -> T,
) -> Result<T, Problem> {
    block_in_place(|| {
        let trees = site.setup.project.trees()?;
        let (before, after) = (files(site, &trees, base)?, files(site, &trees, last)?);
        Ok(ask(&Submission::new([&before, &after], &site.setup.settings.wiki.folder, path)?))
    })
}
