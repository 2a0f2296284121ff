//! Adding up requests, tokens, cost and time.

use stell_proto::v1::event::Data;
use stell_proto::v1::{Effort, ToolCompleted, ToolFailed, Usage};

/// Their time is that of subagents, which is counted there, or the user's.
const WAITS: [&str; 4] = ["task", "task_wait", "ask_user", "exit_plan_mode"];

/// No work at all, whose cost is known.
pub(super) fn none() -> Effort {
    Effort { usage: Some(Usage::default()), cost: Some(0.0), ..Effort::default() }
}

/// What one event stands for, if it stands for any work.
pub(super) fn of(data: &Data) -> Option<Effort> {
    let request = |usage, cost| Effort { requests: 1, usage, cost, ..none() };
    Some(match data {
        Data::ModelCompleted(it) => {
            Effort { model_ms: it.duration_ms, ..request(it.usage, it.cost) }
        }
        Data::GatewayServed(it) if it.usage.is_some() => {
            Effort { model_ms: it.duration_ms, ..request(it.usage, it.cost) }
        }
        Data::MemoryReviewed(it) => request(it.usage, it.cost),
        Data::SessionCompacted(it) if it.usage.is_some() => request(it.usage, it.cost),
        Data::ToolCompleted(ToolCompleted { tool, duration_ms, .. })
        | Data::ToolFailed(ToolFailed { tool, duration_ms, .. }) => {
            let tool_ms = if WAITS.contains(&tool.as_str()) { 0 } else { *duration_ms };
            Effort { tool_calls: 1, tool_ms, ..none() }
        }
        Data::VerifyCompleted(it) => Effort { check_ms: it.duration_ms, ..none() },
        _ => return None,
    })
}

pub(super) fn add(sum: &mut Option<Effort>, more: Option<Effort>) {
    let (sum, more) = (sum.get_or_insert_with(none), more.unwrap_or_else(none));
    *sum.usage.get_or_insert_default() += more.usage.unwrap_or_default();
    sum.cost = sum.cost.zip(more.cost).map(|(sum, more)| sum + more);
    sum.requests += more.requests;
    sum.tool_calls += more.tool_calls;
    sum.model_ms = sum.model_ms.saturating_add(more.model_ms);
    sum.tool_ms = sum.tool_ms.saturating_add(more.tool_ms);
    sum.check_ms = sum.check_ms.saturating_add(more.check_ms);
}
