//! The figures of one day, model or project, as a fold over events.

use std::collections::BTreeMap;

use stell_proto::name_of;
use stell_proto::v1::event::Data;
use stell_proto::v1::{Effort, Stats, TaskOutcome, ToolFailure, ToolStats, Verdict};

use super::effort;
use super::histogram::Histogram;

/// In place of the names that models make up, of which there is no end.
const UNKNOWN_TOOL: &str = "(unknown)";

/// What an event adds to each tally that it counts in.
#[derive(Debug, Default)]
pub(super) struct Mark<'a> {
    is_turn: bool,
    effort: Option<Effort>,
    latency_ms: Option<u64>,
    call: Option<Call<'a>>,
    permission: Option<String>,
    error: Option<String>,
}

#[derive(Debug)]
struct Call<'a> {
    tool: &'a str,
    has_failed: bool,
    /// Unset unless it ran to its end.
    duration_ms: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    stats: Stats,
    latency: Histogram,
    tools: BTreeMap<String, (ToolStats, Histogram)>,
}

impl<'a> Mark<'a> {
    pub(super) fn of(data: &'a Data) -> Option<Self> {
        let mut mark = Self { effort: effort::of(data), error: error(data), ..Self::default() };
        match data {
            Data::TurnStarted(_) => mark.is_turn = true,
            Data::GatewayServed(it) => mark.latency_ms = it.usage.and(Some(it.duration_ms)),
            Data::ModelCompleted(it) => mark.latency_ms = Some(it.duration_ms),
            Data::ToolCompleted(it) => {
                let duration_ms = Some(it.duration_ms);
                mark.call = Some(Call { tool: &it.tool, has_failed: false, duration_ms });
            }
            Data::ToolFailed(it) => {
                let tool =
                    if it.cause() == ToolFailure::UnknownTool { UNKNOWN_TOOL } else { &it.tool };
                let duration_ms = (it.cause() == ToolFailure::Error).then_some(it.duration_ms);
                mark.call = Some(Call { tool, has_failed: true, duration_ms });
            }
            // A grant with no question repeats an answer that a subagent's log has.
            Data::PermissionResolved(it) if it.granted.is_empty() || !it.question.is_empty() => {
                let decision = if it.allowed { "allowed" } else { "denied" };
                mark.permission = Some(format!("{decision}_by_{}", name_of(it.decided_by())));
            }
            _ if mark.effort.is_none() && mark.error.is_none() => return None,
            _ => {}
        }
        Some(mark)
    }
}

fn error(data: &Data) -> Option<String> {
    Some(match data {
        Data::ToolFailed(it) => format!("tool.{}", name_of(it.cause())),
        Data::TurnFailed(it) => format!("turn.{}", name_of(it.cause())),
        Data::VerifyCompleted(it) if it.verdict() != Verdict::Pass => {
            format!("check.{}", name_of(it.verdict()))
        }
        Data::TaskEnded(it)
            if matches!(it.outcome(), TaskOutcome::Conflict | TaskOutcome::Refused) =>
        {
            format!("merge.{}", name_of(it.outcome()))
        }
        Data::ModelWaiting(it) if it.delay_ms > 0 => "model.retry".to_owned(),
        Data::GatewayServed(it) if it.usage.is_none() => {
            format!("gateway.{}", name_of(it.outcome()))
        }
        Data::WorkerLost(_) => "worker.lost".to_owned(),
        _ => return None,
    })
}

impl Tally {
    pub(super) fn add(&mut self, mark: &Mark<'_>) {
        let stats = &mut self.stats;
        stats.turns += u64::from(mark.is_turn);
        effort::add(&mut stats.effort, mark.effort);
        mark.latency_ms.inspect(|latency| self.latency.record(*latency));
        for (kind, counts) in
            [(&mark.permission, &mut stats.permissions), (&mark.error, &mut stats.errors)]
        {
            kind.as_ref().inspect(|kind| *counts.entry((*kind).clone()).or_default() += 1);
        }
        if let Some(call) = &mark.call {
            let (tool, durations) = self.tools.entry(call.tool.to_owned()).or_default();
            tool.calls += 1;
            tool.failures += u64::from(call.has_failed);
            call.duration_ms.inspect(|duration| durations.record(*duration));
        }
    }

    pub(super) fn named(self, name: String) -> Stats {
        let tool = |(tool, (stats, histogram)): (String, (ToolStats, Histogram))| ToolStats {
            tool,
            durations: Some(histogram.durations()),
            ..stats
        };
        Stats {
            name,
            effort: self.stats.effort.or_else(|| Some(effort::none())),
            latency: Some(self.latency.durations()),
            tools: self.tools.into_iter().map(tool).collect(),
            ..self.stats
        }
    }
}
