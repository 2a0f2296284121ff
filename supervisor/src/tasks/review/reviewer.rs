//! Having another agent look at work that has no check. It can find a fault, and never gives a PASS.

use stell_proto::Problem;
use stell_proto::v1::Verdict;
use stell_proto::v1::event::Data;

use crate::session::{State, Task};
use crate::shift::Shift;
use crate::tasks::draft::{self, Draft, Isolation, Origin};
use crate::tasks::rebase::Work;
use crate::tasks::{self, check, roles};
use crate::words::shorten;

const PATCH_BYTES: usize = 40_000;
const REPORT_BYTES: usize = 8_000;

/// The verdict, and what to say of the review.
pub(super) async fn ask(
    shift: &Shift,
    work: &Work,
    answer: &str,
) -> Result<(Verdict, String), Problem> {
    let (agent, run) = (&shift.agent, &shift.agent.run);
    let steps = agent.session.read(|state| state.turn.steps);
    let id = format!("review-{}-{steps}", agent.session.summary().turn_seq);
    if agent.session.read(|state| state.board.named(&id).is_none()) {
        let mut patch = Vec::new();
        let collect = |piece: &[u8]| {
            patch.extend_from_slice(if patch.len() <= PATCH_BYTES { piece } else { &[] });
            true
        };
        shift.files().await.trees(|trees| trees.patch(work.base, work.last, collect))?;
        let prompt = format!(
            "{}\n# The task\n\n{}\n\n# Its report\n\n{}\n\n# Its changes\n\n{}",
            include_str!("reviewer.md"),
            agent.task().map(|task| task.terms.prompt).unwrap_or_default(),
            shorten(answer, REPORT_BYTES),
            shorten(&String::from_utf8_lossy(&patch), PATCH_BYTES),
        );
        let (role, isolation) = (Some(roles::REVIEW.to_owned()), Some(Isolation::None));
        let draft =
            Draft { prompt, id: Some(id.clone()), agent: role, isolation, ..Draft::default() };
        run.admit(1)?;
        let terms = agent.session.read(|state| {
            draft::enter(vec![draft], Origin::default(), state, &run.setup, &run.flags)
        })?;
        agent.session.append(terms.into_iter().map(Data::TaskCreated))?;
    }
    let task = |state: &State| state.board.named(&id).cloned();
    tasks::wait(agent, |state| task(state).is_some_and(|task| task.end().is_some())).await;
    let task = agent.session.read(task).unwrap_or_default();
    let report = shorten(Task::end(&task).map_or("", |end| end.report.trim()), REPORT_BYTES);
    Ok(match task.has_landed() {
        Some(true) if check::declares(&report, "FAIL") => {
            (Verdict::Fail, format!("A reviewing agent found fault with it:\n{report}"))
        }
        Some(true) => (Verdict::Unknown, "A reviewing agent found no fault.".to_owned()),
        _ => (Verdict::Blocked, format!("The reviewing agent did not finish. {report}")),
    })
}
