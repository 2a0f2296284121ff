//! `stell models`.

use clap::Args;
use stell_proto::Problem;
use stell_proto::v1::{ListModelsRequest, Model, ProviderFailure};

use super::{Client, connect};
use crate::failure::{FAILED, Failure, Outcome};
use crate::flags::Place;
use crate::terminal::{output, table};

/// List the providers' models, with their context windows and prices
///
/// It asks each provider that the settings name, and each well-known one that has a key. Prices
/// come from the settings, and are for a million tokens. It exits with 1 if a provider failed and
/// no other listed a model.
#[derive(Debug, Args)]
pub(crate) struct Models {
    /// Ask only this provider
    provider: Option<String>,
    #[command(flatten)]
    place: Place,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Client for Models {
    async fn run(self) -> Outcome {
        let (caller, provider) = (Some(self.place.caller()?), self.provider.unwrap_or_default());
        let request = ListModelsRequest { caller, provider };
        let listed = connect().await?.providers().list_models(request).await?.into_inner();
        listed.warnings.iter().for_each(|warning| output::warn(warning));
        if self.json {
            output::json(&listed.models)?;
        } else if !listed.models.is_empty() {
            table::print(["MODEL", "WINDOW", "INPUT", "OUTPUT"], listed.models.iter().map(row))?;
        } else if listed.failures.is_empty() {
            output::advise("No model is listed. `stell login PROVIDER` sets a provider up.");
        }

        let is_in_vain = listed.models.is_empty() && !listed.failures.is_empty();
        for ProviderFailure { message, hint, .. } in listed.failures {
            let hint = Some(hint).filter(|hint| !hint.is_empty());
            match (Problem { hint, ..Problem::failed(message) }) {
                problem if is_in_vain => output::error(&problem),
                problem => output::warn(&problem.to_string()),
            }
        }
        if is_in_vain { Err(Failure::Exit(FAILED)) } else { Ok(()) }
    }
}

fn row(model: &Model) -> [String; 4] {
    let figures = [
        model.context_window.map(f64::from),
        model.prices.map(|prices| prices.input),
        model.prices.map(|prices| prices.output),
    ];
    let [window, input, output] =
        figures.map(|figure| figure.map_or("unknown".to_owned(), |figure| figure.to_string()));
    [model.name.clone(), window, input, output]
}
