//! Which runner a subagent gets. This machine's is the empty name.

use stell_kubernetes::Settings;
use stell_proto::Problem;

use crate::setup::Setup;
use crate::words::{shorten, some_of};

/// What users call this machine.
pub(crate) const LOCAL: &str = "local";

/// The runner that is `asked` for, or else that of the agent `above`, or else the usual one.
pub(crate) fn choose(setup: &Setup, above: &str, asked: Option<&str>) -> Result<String, Problem> {
    // A scenario is played on this machine, wherever it was recorded.
    if setup.playback.is_some() {
        return Ok(String::new());
    }
    let inherited = Some(above).filter(|above| !above.is_empty());
    match asked.or(inherited).or(setup.settings.agents.runner.as_deref()).unwrap_or(LOCAL) {
        // The files of an agent in a pod are not here to be copied or read.
        LOCAL => Ok(above.to_owned()),
        name => settings_of(setup, name).map(|_| name.to_owned()),
    }
}

pub(super) fn settings_of<'a>(setup: &'a Setup, name: &str) -> Result<&'a Settings, Problem> {
    match setup.settings.runners.get(name) {
        Some(settings) if settings.image.trim().is_empty() => {
            Err(Problem::invalid(format!("the runner {name} has no image"))
                .hint(format!("set runners.{name}.image")))
        }
        Some(settings) => Ok(settings),
        None => {
            let known = some_of([LOCAL].into_iter().chain(names(setup)), 20);
            Err(Problem::invalid(format!("there is no runner {:?}", shorten(name, 80)))
                .hint(format!("there are: {known}; a table [runners.NAME] adds one")))
        }
    }
}

/// Those with pods.
pub(crate) fn names(setup: &Setup) -> impl Iterator<Item = &str> {
    setup.settings.runners.keys().map(String::as_str).filter(|name| *name != LOCAL)
}
