//! `stell run`: starts a workflow, or lists them.

use std::collections::BTreeMap;

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{ListWorkflowsRequest, Prompt, Workflow, WorkflowCall, WorkflowParameter};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::launch::Launch;
use crate::terminal::{output, table};

/// Run a workflow, which is a saved graph of tasks, or list them
///
/// A workflow is the file NAME.toml in the project's .stell/workflows or in ~/.stell/workflows. No
/// model leads it. Its report goes to stdout, and it fails unless every task is merged.
#[derive(Debug, Args)]
pub(crate) struct Run {
    /// The workflow [default: list them]
    name: Option<String>,
    /// A value for one of its parameters
    #[arg(value_name = "KEY=VALUE", value_parser = assignment)]
    values: Vec<(String, String)>,
    #[command(flatten)]
    launch: Launch,
}

pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').ok_or("expected a parameter's name, `=` and its value")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub(super) fn call(name: String, values: Vec<(String, String)>) -> Result<WorkflowCall, Problem> {
    let mut parameters = BTreeMap::new();
    for (key, value) in values {
        if parameters.insert(key.clone(), value).is_some() {
            return Err(Problem::invalid(format!("{key} is given twice")));
        }
    }
    Ok(WorkflowCall { name, parameters })
}

impl Client for Run {
    async fn run(self) -> Outcome {
        let Some(name) = self.name else { return list(&self.launch).await };
        let workflow = Some(call(name, self.values)?);
        self.launch.run(Prompt { workflow, ..Prompt::default() }).await
    }
}

async fn list(launch: &Launch) -> Outcome {
    let request = ListWorkflowsRequest { caller: Some(launch.place.caller()?) };
    let mut insight = connect().await?.insight();
    let listed = insight.list_workflows(request).await?.into_inner();
    listed.warnings.iter().for_each(|warning| output::warn(warning));
    if launch.json {
        return output::json(&listed.workflows);
    } else if listed.workflows.is_empty() {
        output::tell("There are no workflows. Save one as .stell/workflows/NAME.toml.");
        return Ok(());
    }
    table::print(
        ["NAME", "PARAMETERS", "TASKS", "DESCRIPTION"],
        listed.workflows.into_iter().map(row),
    )
}

fn row(workflow: Workflow) -> [String; 4] {
    let usage = |WorkflowParameter { name, default, .. }| match default {
        Some(default) => format!("[{name}={default}]"),
        None => format!("{name}=…"),
    };
    let parameters: Vec<_> = workflow.parameters.into_iter().map(usage).collect();
    let trust = if workflow.needs_trust { "(needs `stell trust`) " } else { "" };
    let description = format!("{trust}{}", workflow.description);
    [workflow.name, parameters.join(" "), workflow.tasks.to_string(), description]
}
