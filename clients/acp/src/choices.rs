//! The mode and the model of a session, as the editor's menus show them.

use std::iter;

use agent_client_protocol::v1::schema::{
    SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelectOption, SessionMode,
    SessionModeId, SessionModeState,
};
use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::{Caller, Mode, Overrides, ShowSettingsRequest};
use stell_wording::words::meaning;

pub(crate) const MODE: &str = "mode";
pub(crate) const MODEL: &str = "model";

/// Each with its id, which is its name in the settings, and its label.
const MODES: [(Mode, &str, &str); 5] = [
    (Mode::Plan, "plan", "Plan"),
    (Mode::Ask, "ask", "Ask"),
    (Mode::AcceptEdits, "accept-edits", "Accept edits"),
    (Mode::Auto, "auto", "Auto"),
    (Mode::Bypass, "bypass", "Bypass"),
];

#[derive(Debug)]
pub(crate) struct Choices {
    /// What the next turn gets. It always names the mode, so that what is shown is what runs.
    pub(crate) overrides: Overrides,
    /// Those of `stell acp`.
    flags: Overrides,
    /// What was chosen for the session's last turn.
    pub(crate) chosen: Overrides,
    /// What the providers list.
    pub(crate) models: Vec<String>,
}

impl Choices {
    /// What the settings say, where `flags` do not. It fails if either is wrong.
    pub(crate) async fn read(
        connection: &Connection,
        caller: &Caller,
        flags: Overrides,
    ) -> Result<Self, Problem> {
        let request =
            ShowSettingsRequest { caller: Some(caller.clone()), overrides: Some(flags.clone()) };
        let settings = connection.supervisor().show_settings(request).await?.into_inner().settings;
        let text = |key: &str| {
            let value: toml::Value =
                settings.iter().find(|it| it.key == key)?.value.parse().ok()?;
            value.as_str().map(str::to_owned)
        };
        let mode = mode_named(&text(MODE).unwrap_or_default())?.into();
        let overrides = Overrides { mode, model: text(MODEL).unwrap_or_default(), ..flags.clone() };
        Ok(Self { overrides, flags, chosen: Overrides::default(), models: Vec::new() })
    }

    /// For when the session's past has been read.
    pub(crate) fn resume(&mut self) {
        self.overrides = self.flags.or(&self.chosen).or(&self.overrides);
    }

    pub(crate) fn mode_id(&self) -> SessionModeId {
        let current = MODES.iter().find(|(mode, ..)| *mode == self.overrides.mode());
        SessionModeId::new(current.map_or("", |(_, id, ..)| *id))
    }

    /// For editors that know modes and no options.
    pub(crate) fn modes(&self) -> SessionModeState {
        let modes =
            MODES.map(|(mode, id, name)| SessionMode::new(id, name).description(meaning(mode)));
        SessionModeState::new(self.mode_id(), modes.into())
    }

    pub(crate) fn options(&self) -> Vec<SessionConfigOption> {
        let modes = MODES.map(|(mode, id, name)| {
            SessionConfigSelectOption::new(id, name).description(meaning(mode))
        });
        let current = &self.overrides.model;
        let names = iter::once(current).filter(|it| !self.models.contains(it)).chain(&self.models);
        let models = names.map(|name| {
            let label = if name.is_empty() { "None chosen" } else { name };
            SessionConfigSelectOption::new(name.clone(), label)
        });
        vec![
            SessionConfigOption::select(MODE, "Mode", self.mode_id().0, Vec::from(modes))
                .category(SessionConfigOptionCategory::Mode),
            SessionConfigOption::select(MODEL, "Model", current.clone(), Vec::from_iter(models))
                .category(SessionConfigOptionCategory::Model),
        ]
    }
}

pub(crate) fn mode_named(name: &str) -> Result<Mode, Problem> {
    MODES.iter().find(|(_, id, ..)| *id == name).map(|(mode, ..)| *mode).ok_or_else(|| {
        Problem::invalid(format!("there is no mode {name:?}"))
            .hint(format!("the modes are {}", MODES.map(|(_, id, ..)| id).join(", ")))
    })
}
