//! From a model's name to the providers that may answer for it, each with its key.

use stell_gateway::Route;
use stell_proto::Problem;
use stell_proto::v1::Overrides;

use super::settings::Settings;
use super::{Setup, keys};
use crate::scenarios;

const NO_MODEL: &str = include_str!("no_model.txt");

impl Setup {
    /// The model of the settings, and then those that stand in for it.
    pub(crate) fn routes(&self) -> Result<Vec<Route>, Problem> {
        let Some(model) = &self.settings.model else {
            let file = self.project.home.config_file();
            let hint = NO_MODEL.trim_end().replace("CONFIG", &file.to_string_lossy());
            return Err(Problem::invalid("no model is set up").hint(hint));
        };
        self.routes_of(model.as_str())
    }

    pub(crate) fn routes_of(&self, model: &str) -> Result<Vec<Route>, Problem> {
        let model = if self.playback.is_some() { scenarios::MODEL } else { model };
        let Settings { model: usual, fallback_models, providers, .. } = &self.settings;
        let is_usual = usual.as_ref().is_some_and(|usual| usual.as_str() == model);
        let names = [(model, if is_usual { "model" } else { "" })].into_iter();
        let names = names.chain(fallback_models.iter().map(|it| (it.as_str(), "fallback_models")));
        let resolve = |(name, key): (&str, &str)| {
            Route::resolve(name, providers, self.variables()).map_err(|error| {
                let problem = Problem::from(error);
                let entry = self.stack.entries().find(|entry| entry.path == [key]);
                let origin = entry.map(|entry| format!("{}: ", entry.origin)).unwrap_or_default();
                Problem { message: origin + &problem.message, ..problem }
            })
        };
        names.map(|name| keys::supply(&self.project.home, resolve(name)?)).collect()
    }

    /// As `routes_of`, if the model has its key, and the prices that `flags` need.
    pub(crate) fn usable_routes(
        &self,
        model: &str,
        flags: &Overrides,
    ) -> Result<Vec<Route>, Problem> {
        let routes = self.routes_of(model)?;
        let unpriced = routes.iter().find(|route| route.cost(&Default::default()).is_none());
        if let Some(route) = unpriced.filter(|_| flags.max_cost > 0.0) {
            let key = format!("providers.{}.prices.{:?}", route.provider(), route.model());
            return Err(Problem::invalid(format!(
                "--max-cost needs the prices of {}",
                route.name()
            ))
            .hint(format!("set {key} = {{ input = 3.0, output = 15.0 }}, for a million tokens")));
        }
        routes[0].lacks_key().map_or(Ok(routes), |lack| Err(lack.into()))
    }
}
