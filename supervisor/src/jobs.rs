//! Background jobs.

mod ledger;

pub(crate) use self::ledger::Ledger;

/// Tidies up after a turn, once its last shift has closed.
pub(crate) async fn after_turn(agent: &crate::agent::Agent) {
    let _ = std::fs::remove_dir(&agent.site.temp);
}
