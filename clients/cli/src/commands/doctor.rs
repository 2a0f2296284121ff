//! `stell doctor`.

use clap::Args;
use console::{Alignment, measure_text_width, pad_str, style};
use stell_proto::v1::{DiagnoseRequest, Finding, Health};

use super::{Client, connect};
use crate::failure::{FAILED, Failure, Outcome};
use crate::flags::Place;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Try each wall of the sandbox, and check what else a run needs
///
/// It exits with 1 if anything is broken.
#[derive(Debug, Args)]
pub(crate) struct Doctor {
    #[command(flatten)]
    place: Place,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Client for Doctor {
    async fn run(self) -> Outcome {
        let request = DiagnoseRequest { caller: Some(self.place.caller()?) };
        let report = connect().await?.supervisor().diagnose(request).await?.into_inner();
        if self.json { output::json(&report) } else { print(&report.findings, &report.advice) }?;
        require_health(&report.findings)
    }
}

pub(super) fn require_health(findings: &[Finding]) -> Outcome {
    let is_broken = findings.iter().any(|finding| finding.health() == Health::Broken);
    if is_broken { Err(Failure::Exit(FAILED)) } else { Ok(()) }
}

pub(super) fn print(findings: &[Finding], advice: &[String]) -> Outcome {
    let names: Vec<_> = findings.iter().map(|it| clean(&it.name, Shape::Line)).collect();
    let width = names.iter().map(|name| measure_text_width(name)).max().unwrap_or_default();
    for (finding, name) in findings.iter().zip(&names) {
        let health = match finding.health() {
            Health::Good => style("ok").green(),
            Health::Limited => style("limited").yellow(),
            Health::Broken => style("broken").red().bold(),
            Health::Unspecified => style("unknown"),
        };
        let start = format!("{health:7}  {}  ", pad_str(name, width, Alignment::Left, None));
        let next_line = format!("\n{}", " ".repeat(measure_text_width(&start)));
        output::line(
            start + &clean(finding.detail.trim(), Shape::Block).replace('\n', &next_line),
        )?;
    }
    let mut advice = advice.iter().map(|advice| clean(advice.trim_end(), Shape::Block));
    advice.try_for_each(|advice| output::line(format_args!("\n{advice}")))
}
