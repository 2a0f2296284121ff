//! What stell remembers from one session to the next.
#![allow(unused)]

use std::sync::Arc;

use stell_proto::Problem;
use stell_proto::v1::Event;

use crate::agent::Agent;
use crate::setup::Setup;
use crate::supervisor::Supervisor;
use crate::tools::Tool;

pub(crate) const TOOLS: &[Tool] = &[];

#[derive(Debug, Default)]
pub(crate) struct Memories {}

#[derive(Debug, Default)]
pub(crate) struct Ledger {}

impl Ledger {
    pub(crate) fn apply(&mut self, event: &Event) {}
}

pub(crate) async fn recall(agent: &Arc<Agent>) -> Result<(), Problem> {
    Ok(())
}

pub(crate) fn after_turn(agent: &Arc<Agent>) {}

pub(crate) async fn tend(supervisor: Arc<Supervisor>) {}

/// Markdown for `/memory`.
pub(crate) async fn report(
    supervisor: &Arc<Supervisor>,
    setup: &Arc<Setup>,
    arguments: &str,
) -> Result<String, Problem> {
    Ok(String::new())
}
