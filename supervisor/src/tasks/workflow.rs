//! Saved graphs of tasks.

use stell_proto::Problem;
use stell_proto::v1::WorkflowCall;

use super::draft::Draft;
use crate::setup::Setup;

pub(crate) fn load(_setup: &Setup, call: &WorkflowCall) -> Result<Vec<Draft>, Problem> {
    Err(Problem::invalid(format!("there is no workflow {:?}", call.name)))
}
