//! `stell stats`.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueHint, value_parser};
use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::{Durations, GetStatsRequest, GetStatsResponse, Stats as Figures, ToolStats};

use super::{Client, connect};
use crate::failure::Outcome;
use crate::target;
use crate::terminal::{output, table, units};

/// Sum up tokens, cost, latency, tools, permissions and errors, by day, model and project
///
/// It also shows the share of input tokens that were cache hits.
#[derive(Debug, Args)]
pub(crate) struct Stats {
    /// Only the last N days, today included; days are in UTC
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Only this model
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Only the project that holds this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    project: Option<PathBuf>,
    /// Print a JSON object, which has every figure for each day, model and project
    #[arg(long)]
    json: bool,
}

impl Client for Stats {
    async fn run(self) -> Outcome {
        let connection = connect().await?;
        let project = self.project.map(|folder| locate(&connection, &folder)).transpose()?;
        let request = GetStatsRequest {
            days: self.days.unwrap_or_default(),
            model: self.model.unwrap_or_default(),
            project: project.unwrap_or_default(),
        };
        let stats = connection.insight().get_stats(request).await?.into_inner();
        stats.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            return output::json(&stats);
        } else if stats.days.is_empty() {
            output::tell("No agent has worked there, or in that time.");
            return Ok(());
        }
        print(stats)
    }
}

/// The folder of an old project may be gone.
fn locate(connection: &Connection, folder: &Path) -> Result<String, Problem> {
    if target::is_remote() {
        return Ok(connection.locate(target::caller(folder)?).directory);
    }
    let found = folder.canonicalize().or_else(|_| path::absolute(folder));
    let found = found.map_err(|error| Problem::invalid(format!("--project: {error}")))?;
    Ok(found.display().to_string())
}

fn print(stats: GetStatsResponse) -> Outcome {
    let GetStatsResponse { total, mut days, models, projects, .. } = stats;
    let total = Figures { name: "total".to_owned(), ..total.unwrap_or_default() };
    days.push(total.clone());
    for (name, groups) in [("DAY", days), ("MODEL", models), ("PROJECT", projects)] {
        let header =
            [name, "TURNS", "REQUESTS", "IN", "CACHED", "OUT", "COST", "MEDIAN", "P95", "ERRORS"];
        table::print(header, groups.into_iter().map(row))?;
        output::line("")?;
    }
    if !total.tools.is_empty() {
        let header = ["TOOL", "CALLS", "FAILED", "MEDIAN", "P95", "TOTAL"];
        table::print(header, total.tools.into_iter().map(tool_row))?;
    }
    print_counts("PERMISSION", total.permissions)?;
    print_counts("ERROR", total.errors)
}

fn row(figures: Figures) -> [String; 10] {
    let effort = figures.effort.unwrap_or_default();
    let usage = effort.usage.unwrap_or_default();
    let cached = usage.cache_read_tokens.saturating_mul(100).checked_div(usage.input_tokens);
    let [median, p95, _] = times(figures.latency);
    [
        figures.name,
        figures.turns.to_string(),
        effort.requests.to_string(),
        units::rounded(usage.input_tokens),
        cached.map_or_else(|| "-".to_owned(), |percent| format!("{percent}%")),
        units::rounded(usage.output_tokens),
        units::cost(effort.cost),
        median,
        p95,
        figures.errors.values().sum::<u64>().to_string(),
    ]
}

fn tool_row(tool: ToolStats) -> [String; 6] {
    let [median, p95, total] = times(tool.durations);
    [tool.tool, tool.calls.to_string(), tool.failures.to_string(), median, p95, total]
}

/// The median, the 95th percentile and the total.
fn times(durations: Option<Durations>) -> [String; 3] {
    let Durations { count, median_ms, p95_ms, total_ms, .. } = durations.unwrap_or_default();
    [median_ms, p95_ms, total_ms].map(|milliseconds| match milliseconds {
        _ if count == 0 => "-".to_owned(),
        ..1_000 => format!("{milliseconds}ms"),
        _ => units::duration(Duration::from_millis(milliseconds)),
    })
}

fn print_counts(name: &str, counts: BTreeMap<String, u64>) -> Outcome {
    if counts.is_empty() {
        return Ok(());
    }
    output::line("")?;
    table::print([name, "COUNT"], counts.into_iter().map(|(kind, count)| [kind, count.to_string()]))
}
