//! `stell test`.

use clap::Args;
use stell_proto::v1::TestModelRequest;

use super::{Client, connect, doctor};
use crate::failure::Outcome;
use crate::flags::Place;
use crate::terminal::output;
use crate::terminal::text::{Shape, clean};

/// Try the connection to a model, the key, streaming, a tool call and its result
///
/// It sends three small requests, and runs no tool. It stops at the first check that fails, says
/// what to do, and exits with 1.
#[derive(Debug, Args)]
pub(crate) struct Test {
    /// The model [default: the one in the settings]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    #[command(flatten)]
    place: Place,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Client for Test {
    async fn run(self) -> Outcome {
        let (caller, model) = (Some(self.place.caller()?), self.model.unwrap_or_default());
        let request = TestModelRequest { caller, model };
        let report = connect().await?.providers().test_model(request).await?.into_inner();
        report.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            output::json(&report)?;
        } else {
            output::line(clean(&report.model, Shape::Line))?;
            doctor::print(&report.findings, &report.advice)?;
        }
        doctor::require_health(&report.findings)
    }
}
