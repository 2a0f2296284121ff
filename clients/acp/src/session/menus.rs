//! What the user picks from: modes, models and slash commands.

use std::time::Duration;

use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, ConfigOptionUpdate,
    CurrentModeUpdate, SessionConfigOptionValue, SessionUpdate, SetSessionConfigOptionResponse,
    SetSessionModeResponse, UnstructuredCommandInput,
};
use futures::{FutureExt, TryFutureExt};
use stell_connection::Connection;
use stell_proto::Problem;
use stell_proto::v1::{
    Caller, Command, GetProviderRequest, ListModelsRequest, Mode, Overrides, SetModeRequest,
};
use tokio::time::timeout;

use super::Session;
use crate::choices::{Choices, MODE, MODEL, mode_named};

/// How long providers may keep a session from opening. A later list is sent as an update.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum Menu {
    Models(Vec<String>),
    Commands(Vec<Command>),
}

async fn commands(connection: Connection, caller: Caller) -> Result<Vec<Command>, Problem> {
    Ok(connection.list_commands(Some(caller)).await?)
}

/// A provider that cannot list its models may still serve the one in the settings.
async fn models(connection: Connection, caller: Caller) -> Result<Vec<String>, Problem> {
    let request = ListModelsRequest { caller: Some(caller), provider: String::new() };
    let listed = connection.providers().list_models(request).await?.into_inner();
    Ok(listed.models.into_iter().map(|model| model.name).collect())
}

impl Session {
    pub(super) async fn fetch_menus(&mut self, connection: &Connection) {
        let caller = self.place.caller.clone();
        let mut models = models(connection.clone(), caller.clone()).boxed();
        match timeout(PATIENCE, &mut models).await {
            Ok(models) => self.choices.models = models.unwrap_or_default(),
            Err(_) => self.menus.push(models.map_ok(Menu::Models).boxed()),
        }
        self.menus.push(commands(connection.clone(), caller).map_ok(Menu::Commands).boxed());
    }

    pub(super) fn offer(&mut self, menu: Result<Menu, Problem>) {
        match menu {
            Ok(Menu::Models(models)) => {
                self.choices.models = models;
                self.show_options();
            }
            Ok(Menu::Commands(commands)) => {
                let list =
                    AvailableCommandsUpdate::new(commands.into_iter().map(describe).collect());
                self.show(SessionUpdate::AvailableCommandsUpdate(list));
            }
            Err(problem) => self.transcript.warn(&format!("a menu is incomplete: {problem}")),
        }
    }

    /// It holds at once, for a running turn too.
    pub(super) async fn set_mode(&mut self, name: &str) -> Result<SetSessionModeResponse, Problem> {
        let mode = mode_named(name)?;
        let (connection, summary) = self.catch_up().await?;
        let request = SetModeRequest { session: summary.id, mode: mode.into() };
        connection.sessions().set_mode(request).await?;
        self.adopt(mode, "");
        Ok(SetSessionModeResponse::new())
    }

    pub(super) async fn set_option(
        &mut self,
        id: &str,
        value: SessionConfigOptionValue,
    ) -> Result<SetSessionConfigOptionResponse, Problem> {
        match (id, value) {
            (MODE, SessionConfigOptionValue::ValueId { value }) => {
                self.set_mode(&value.0).await?;
            }
            (MODEL, SessionConfigOptionValue::ValueId { value }) => {
                self.set_model(&value.0).await?
            }
            _ => {
                return Err(Problem::invalid(format!("the option {id:?} cannot take that value"))
                    .hint("the options are mode and model, and each takes a name"));
            }
        }
        Ok(SetSessionConfigOptionResponse::new(self.choices.options()))
    }

    /// It holds from the next turn on. Any model of a known provider will do, listed or not.
    async fn set_model(&mut self, name: &str) -> Result<(), Problem> {
        let (connection, _) = self.catch_up().await?;
        let caller = self.place.caller.clone();
        let flags = Overrides { model: name.to_owned(), ..Default::default() };
        let model = Choices::read(&connection, &caller, flags).await?.overrides.model;
        let provider = model.split('/').next().unwrap_or_default().to_owned();
        let request = GetProviderRequest { caller: Some(caller), provider };
        connection.providers().get_provider(request).await?;
        self.choices.overrides.model = model;
        Ok(())
    }

    /// Takes on what a turn runs with, so that the menus show it.
    pub(super) fn adopt(&mut self, mode: Mode, model: &str) {
        let overrides = &mut self.choices.overrides;
        let before = overrides.clone();
        overrides.set_mode(mode);
        if !model.is_empty() {
            overrides.model = model.to_owned();
        }
        if self.transcript.is_live && *overrides != before {
            let current = CurrentModeUpdate::new(self.choices.mode_id());
            self.show(SessionUpdate::CurrentModeUpdate(current));
            self.show_options();
        }
    }

    fn show_options(&self) {
        self.show(SessionUpdate::ConfigOptionUpdate(ConfigOptionUpdate::new(
            self.choices.options(),
        )));
    }
}

fn describe(command: Command) -> AvailableCommand {
    let hint = Some(command.argument_hint).filter(|hint| !hint.is_empty());
    let input = hint.map(UnstructuredCommandInput::new).map(AvailableCommandInput::Unstructured);
    AvailableCommand::new(command.name, command.description).input(input)
}
