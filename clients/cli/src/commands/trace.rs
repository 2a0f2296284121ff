//! `stell trace`: the tree of agents, with what each has taken.

use std::time::Duration;

use clap::Args;
use stell_proto::name_of;
use stell_proto::v1::{GetTraceRequest, TracedAgent};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::terminal::table::print_drawn;
use crate::terminal::{output, units};

/// Show a session and its subagents as a tree, with tokens, cost and time
///
/// Each line sums up an agent and all under it. TIME is by the clock, and WORK is the time of models,
/// tools and checks added together.
#[derive(Debug, Args)]
pub(crate) struct Trace {
    /// The session
    id: String,
    /// Print a JSON array, which has each agent's own figures too
    #[arg(long)]
    json: bool,
}

impl Client for Trace {
    async fn run(self) -> Outcome {
        let mut insight = connect().await?.insight();
        let trace = insight.get_trace(GetTraceRequest { session: self.id }).await?.into_inner();
        trace.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            return output::json(&trace.agents);
        }
        let depths: Vec<_> = trace.agents.iter().map(|agent| agent.depth as usize).collect();
        let rows = branches(&depths).into_iter().zip(trace.agents.into_iter().map(row));
        let header = ["SESSION", "TASK", "STATE", "IN", "OUT", "COST", "TIME", "WORK", "TITLE"];
        print_drawn(header, rows)
    }
}

fn row(agent: TracedAgent) -> [String; 9] {
    let (total, state) = (agent.total.unwrap_or_default(), name_of(agent.state()));
    let usage = total.usage.unwrap_or_default();
    let work =
        [total.model_ms, total.tool_ms, total.check_ms].into_iter().fold(0, u64::saturating_add);
    let [time, work] =
        [agent.elapsed_ms, work].map(|ms| units::duration(Duration::from_millis(ms)));
    [
        agent.session,
        agent.name,
        state,
        units::rounded(usage.input_tokens),
        units::rounded(usage.output_tokens),
        units::cost(total.cost),
        time,
        work,
        agent.title,
    ]
}

/// The drawing that leads up to each node of a tree, which is listed depth first.
fn branches(depths: &[usize]) -> Vec<String> {
    // For each level below the root: whether a later node hangs from the same trunk.
    let mut goes_on = Vec::new();
    let branch = |&depth: &usize| {
        goes_on.resize(depth, false);
        let Some((has_sibling, above)) = goes_on.split_last_mut() else { return String::new() };
        let fork = if std::mem::replace(has_sibling, true) { "├ " } else { "└ " };
        above.iter().map(|&goes_on| if goes_on { "│ " } else { "  " }).chain([fork]).collect()
    };
    let mut branches: Vec<_> = depths.iter().rev().map(branch).collect();
    branches.reverse();
    branches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trunk_ends_with_its_last_branch() {
        let drawn = branches(&[0, 1, 2, 2, 1, 2]);
        assert_eq!(drawn, ["", "├ ", "│ ├ ", "│ └ ", "└ ", "  └ "]);
    }
}
